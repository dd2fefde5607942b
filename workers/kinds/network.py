"""The kind `network`."""

from ocp_models.settings.network import NetworkSettings
from workers.families.phonotactic import PhonotacticKind, PhonotacticParams


class Params(NetworkSettings, PhonotacticParams):
    pass


class NetworkKind(PhonotacticKind[Params]):
    """Train the network of Alderete, Tupper & Frisch, which induces constraints from its own speech errors.

    A noisy Autoassociator repeats forms of the lexicon. The Assessor, a network with one hidden layer, learns
    from features alone to tell the faithful outputs from the errors. Forms may have up to 8 segments.
    """

    name = "network"
    title = "Connectionist network"
    params = Params
    model = "ocp_models.phonotactics.network.model:Network"
    hidden_units = True
    batch_size = 16


KIND = NetworkKind()
