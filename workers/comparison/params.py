"""A comparison's parameters."""

from typing import Literal, Self

from pydantic import model_validator

from ocp_models.settings.comparison import ComparisonSettings
from ocp_models.settings.evaluation import LanguageSettings
from workers.kind import dataset

Family = Literal["tableaux", "lexicon"]

_ONLY_FOR: dict[Family, tuple[str, ...]] = {
    "tableaux": ("split", "lapse"),
    "lexicon": ("features", "classes", "ratings", "final_geminates", "place_features", "measure"),
}


class Params(ComparisonSettings, LanguageSettings):
    tableaux: str | None = dataset("tableaux", "The tableaux to compare grammars on. Give this or a lexicon.")
    lexicon: str | None = dataset("lexicon", "The attested forms to compare phonotactic models on.")
    features: str | None = dataset("features", "The lexicon's feature chart, which most models need.")
    classes: str | None = dataset(
        "classes", "The lexicon's same-place classes, for OCP grammars and for the OCP effect."
    )
    ratings: str | None = dataset("ratings", "Speakers' judgements, to correlate with each model's scores.")

    @property
    def family(self) -> Family:
        return "lexicon" if self.tableaux is None else "tableaux"

    @model_validator(mode="after")
    def _one_kind_of_data(self) -> Self:
        if (self.tableaux is None) == (self.lexicon is None):
            raise ValueError("Give either tableaux or a lexicon to compare the models on.")
        for name in _ONLY_FOR["lexicon" if self.family == "tableaux" else "tableaux"]:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} has no use in a comparison on {self.family}. Leave it out.")
        return self
