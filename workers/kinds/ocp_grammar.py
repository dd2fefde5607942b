"""The kind `ocp_grammar`."""

from ocp_models.settings.ocp_grammar import OcpGrammarSettings
from workers.families.phonotactic import PhonotacticKind, SegmentalParams
from workers.kind import Inputs, StoredTrial, dataset


class Params(OcpGrammarSettings, SegmentalParams):
    classes: str = dataset("classes", "The same-place classes: each gets its OCP constraints.", required=True)


class OcpGrammarKind(PhonotacticKind[Params]):
    """Fit given OCP-Place constraints to a lexicon: by MaxEnt, Stochastic OT, Noisy HG or partial order."""

    name = "ocp_grammar"
    title = "OCP grammar"
    params = Params
    model = "ocp_models.phonotactics.ocp_grammar:OcpGrammar"
    files = ("tableaux.txt",)

    def uses_seed(self, params: Params, inputs: Inputs) -> bool:
        from ocp_models.phonotactics.ocp_tableaux import needs_sampling

        language = self.language(params, inputs)
        assert language.classes is not None
        return params.theory != "maxent" or needs_sampling(language.corpus, language.classes)

    def export(self, trial: StoredTrial, name: str, inputs: Inputs) -> str:
        from ocp_models.formats.otsoft import write_otsoft
        from ocp_models.phonotactics.ocp_grammar import OcpGrammar

        return write_otsoft(OcpGrammar.from_arrays(trial.arrays()).tableaux)


KIND = OcpGrammarKind()
