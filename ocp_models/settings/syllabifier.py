"""Settings of the syllabification networks."""

from typing import Literal

from pydantic import Field

from ocp_models.settings import Settings


class SyllabifierSettings(Settings):
    learner: Literal["hebbian", "backprop"] = Field(
        "hebbian",
        description="The two-layer Hebbian network, or Warker and Dell's network with a hidden layer.",
    )
    passes: int = Field(40, ge=1, le=10_000, description="Passes over the lexicon.")
    exposure_passes: int = Field(
        10, ge=1, le=10_000, description="Passes over the exposure, which follow those over the lexicon."
    )
    context: Literal["hidden", "visible"] = Field(
        "hidden",
        description="Whether a form's context, such as a speech rate or a speaker, has an input unit.",
    )
    hidden: int = Field(20, ge=1, le=500, description="Hidden units of the backpropagation network.")
    learning_rate: float | None = Field(
        None,
        ge=1e-15,
        le=10,
        description="By default 0.1 for backpropagation, and for Hebbian learning 1 over the number of "
        "presentations of the lexicon's forms, which keeps the output units from saturating.",
    )
    temperature: float | None = Field(
        None,
        ge=1e-9,
        le=1e9,
        description="Turns differences in net input into error probabilities. By default their root mean "
        "square over the lexicon, taken before any exposure.",
    )
