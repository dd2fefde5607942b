"""The kind `stochastic_ot`."""

from ocp_models.settings.grammars import StochasticOTSettings
from workers.families.tableau import TableauKind, ValuedParams
from workers.kind import dataset


class Params(StochasticOTSettings, ValuedParams):
    ranking: str | None = dataset("ranking", "Fixed rankings, which the learner keeps `margin` apart.")


class StochasticOTKind(TableauKind[Params]):
    """Fit Stochastic OT ranking values, by exact likelihood or with the Gradual Learning Algorithm."""

    name = "stochastic_ot"
    title = "Stochastic OT grammar"
    params = Params
    strategy = "OptimalityTheory"


KIND = StochasticOTKind()
