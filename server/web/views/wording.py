"""Numbers, names and settings as a reader sees them."""

import json
import math
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup, escape

from ocp_models.wording import numeral

MISSING = "–"


def number(value: float | None, decimals: int | None = None) -> str:
    """Rounded for reading, but never to zero. Downloads keep every digit.

    >>> number(-1234.567), number(0.25), number(3e-7), number(12000)
    ('−1,234.57', '0.250', '3.0e−07', '12,000')
    """
    if value is None or not math.isfinite(value):
        return MISSING
    decimals = decimals_for([value]) if decimals is None else decimals
    extreme = 0 < abs(value) <= 10**-decimals / 2 or abs(value) >= 1e16
    return numeral(value, ".1e" if extreme else f",.{decimals}f")


def decimals_for(values: Iterable[float]) -> int:
    """One number of decimals for a whole column, so that its points line up."""
    finite = [value for value in values if math.isfinite(value)]
    if all(value == int(value) for value in finite):
        return 0
    return 2 if max(map(abs, finite)) >= 100 else 3


def setting(value: Any) -> str:
    """A parameter's value, exactly."""
    if value is None or value in ([], {}):
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(setting, value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


def label(name: str) -> str:
    """One of the product's own names, as words."""
    return name.replace("_", " ").capitalize()


def prose(text: str) -> Markup:
    """The product's help text, with what stands between backticks set as code."""
    parts = text.split("`")
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else escape(p) for i, p in enumerate(parts))
