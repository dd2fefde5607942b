"""The kind `partial_order`."""

from ocp_models.settings.grammars import PartialOrderSettings
from workers.families.tableau import TableauKind, TableauParams
from workers.kind import Inputs, dataset


class Params(PartialOrderSettings, TableauParams):
    ranking: str | None = dataset(
        "ranking", "The order to evaluate. Without one, the best stratified order is searched for."
    )


class PartialOrderKind(TableauKind[Params]):
    """Evaluate a partial order of constraints, as Anttila does, or search for the best stratified one."""

    name = "partial_order"
    title = "Partially ordered grammar"
    params = Params
    strategy = "OptimalityTheory"

    def uses_seed(self, params: Params, inputs: Inputs) -> bool:
        return params.ranking is None


KIND = PartialOrderKind()
