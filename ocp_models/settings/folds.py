"""Cross-validation, which has the same parameters for tableaux and for a lexicon."""

from typing import Self

from pydantic import Field, model_validator

from ocp_models.settings import Settings


class FoldSettings(Settings):
    folds: int | None = None
    """A subclass declares it again, with the limit that suits its data."""
    fold: int | None = Field(
        None, ge=1, le=1000, description="Hold out only this one of the `folds`, counting from 1."
    )
    split_seed: int = Field(
        0, ge=0, lt=2**53, description="Decides what is held out, whatever the model and the trial's seed."
    )

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold and self.fold > (self.folds or 0):
            raise ValueError(f"fold {self.fold} needs folds of at least {max(self.fold, 2)}.")
        return self

    def each_fold(self) -> list[Self]:
        """The settings of each trial: one for every fold, unless there are none or one is chosen."""
        if self.folds is None or self.fold is not None:
            return [self]
        return [self.model_copy(update={"fold": fold}) for fold in range(1, self.folds + 1)]
