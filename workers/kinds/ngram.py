"""The kind `ngram`."""

from ocp_models.settings.ngram import NgramSettings
from workers.families.phonotactic import PhonotacticKind, SegmentalParams


class Params(NgramSettings, SegmentalParams):
    pass


class NgramKind(PhonotacticKind[Params]):
    """Count sequences of segments, with no features or constraints: the baseline that a theory must beat."""

    name = "ngram"
    title = "N-gram baseline"
    params = Params
    has_parts = False
    model = "ocp_models.phonotactics.ngram:Ngram"
    seeded = False


KIND = NgramKind()
