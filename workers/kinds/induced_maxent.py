"""The kind `induced_maxent`."""

from ocp_models.settings.induced_maxent import InducedMaxentSettings
from workers.families.phonotactic import PhonotacticKind, PhonotacticParams


class Params(InducedMaxentSettings, PhonotacticParams):
    pass


class InducedMaxentKind(PhonotacticKind[Params]):
    """Find constraints on sequences of natural classes and weigh them, after Hayes & Wilson (2008)."""

    name = "induced_maxent"
    title = "Induced MaxEnt grammar"
    params = Params
    model = "ocp_models.phonotactics.induced.model:InducedMaxent"
    seeded = False


KIND = InducedMaxentKind()
