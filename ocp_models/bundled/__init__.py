"""The datasets that come with the product. `index.toml` lists them, and docs/data.md credits them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ocp_models.errors import InputError
from ocp_models.settings.reading import DatasetKind

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Bundled:
    kind: DatasetKind
    path: Path
    description: str


BUNDLED = {
    name: Bundled(entry["kind"], _FOLDER / entry["file"], entry["description"])
    for name, entry in tomllib.loads((_FOLDER / "index.toml").read_text("utf-8")).items()
}


def load(name: str) -> Any:
    """A bundled dataset as the object of its kind: a `Lexicon`, an `Inventory`, `Tableaux` and so on."""
    from ocp_models.formats.reading import read  # Listing the datasets shouldn't load NumPy.

    if name not in BUNDLED:
        raise InputError(f"No dataset called '{name}' is bundled. Choose from: {', '.join(BUNDLED)}.")
    return read(BUNDLED[name].kind, BUNDLED[name].path.read_bytes()).value
