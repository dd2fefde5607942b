"""Every setting, declared once, in modules that import no NumPy.

Validation, the OpenAPI document, command-line options, web forms and the parameter reference all derive
from these models, so each field has a description and a range.
"""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable settings that refuse unknown names and numbers that aren't finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
