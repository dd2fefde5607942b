"""The kind `recurrent`."""

from ocp_models.settings.recurrent import RecurrentSettings
from workers.families.phonotactic import PhonotacticKind, PhonotacticParams


class Params(RecurrentSettings, PhonotacticParams):
    pass


class RecurrentKind(PhonotacticKind[Params]):
    """Train a small recurrent network that predicts each segment from the features of those before it.

    It takes whole words of any length, gives each a probability, and stops learning when a validation split
    of the lexicon no longer improves.
    """

    name = "recurrent"
    title = "Recurrent network"
    params = Params
    has_parts = False
    model = "ocp_models.phonotactics.recurrent.model:Recurrent"


KIND = RecurrentKind()
