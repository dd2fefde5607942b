"""Settings of the Autoassociator and the Assessor. The defaults are those of Alderete, Tupper & Frisch."""

from typing import Literal

from pydantic import Field

from ocp_models.settings import Settings


class NetworkSettings(Settings):
    hidden: int = Field(5, ge=1, le=200, description="The Assessor's hidden units.")
    steps: int = Field(10**7, ge=1, le=10**10, description="The Assessor's training examples, one a step.")
    rate_start: float = Field(1.0, gt=0, le=10, description="The Assessor's learning rate at the first step.")
    rate_end: float = Field(0.1, ge=0, le=10, description="Its rate at the end. The change is linear.")
    decay: float = Field(
        1e-5, ge=0, le=0.01, description="Each step multiplies the Assessor's weights by 1 − decay · rate."
    )
    initial_range: float = Field(
        0.1, gt=0, le=10, description="The Assessor's weights start uniform between ± this."
    )
    noise: float = Field(
        0.325,
        ge=0.01,
        le=10,
        description="The standard deviation of the Autoassociator's noise. More noise makes more errors.",
    )
    associator_steps: int = Field(10**5, ge=1, le=10**8, description="The Autoassociator's training steps.")
    associator_rate_start: float = Field(
        0.1, gt=0, le=0.2, description="The Autoassociator's learning rate at the first step."
    )
    associator_rate_end: float = Field(
        1e-4, ge=0, le=0.2, description="Its rate at the end. The change is linear."
    )
    associator_decay: float = Field(
        1e-3,
        ge=0,
        le=0.1,
        description="Each step multiplies the Autoassociator's weights by 1 − associator_decay · rate.",
    )
    frequency: Literal["type", "token"] = Field(
        "type", description="Draw every form equally often (type), or in proportion to its count (token)."
    )
