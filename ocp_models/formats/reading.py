"""Read a dataset of any kind, from bytes or from a path."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, cast

from ocp_models.data.classes import Classes
from ocp_models.data.inventory import Inventory
from ocp_models.data.lexicon import Lexicon
from ocp_models.data.prior import Prior
from ocp_models.data.ranking import Ranking
from ocp_models.data.ratings import Ratings
from ocp_models.data.tableaux import Tableaux
from ocp_models.errors import InputError
from ocp_models.formats.charts import parse_classes, parse_features
from ocp_models.formats.praat import parse_praat
from ocp_models.formats.praat_text import is_praat
from ocp_models.formats.previews import Dataset, describe, tabulate
from ocp_models.formats.priors import parse_prior
from ocp_models.formats.rankings import parse_ranking
from ocp_models.formats.tableau_tables import parse_tableaux
from ocp_models.formats.upload import Upload
from ocp_models.formats.wordlists import parse_lexicon, parse_ratings
from ocp_models.report import Table
from ocp_models.settings.reading import DatasetKind, Format, ReadOptions

FilePath = str | PathLike[str]

_READERS: dict[DatasetKind, tuple[Callable[[Upload], Dataset], tuple[Format, ...]]] = {
    "lexicon": (parse_lexicon, ("plain", "arabic", "buckwalter")),
    "features": (parse_features, ("rows", "columns")),
    "classes": (parse_classes, ("plain",)),
    "ratings": (parse_ratings, ("plain", "arabic", "buckwalter")),
    "tableaux": (parse_tableaux, ("otsoft", "maxent.ot", "mgt", "hgr", "praat")),
    "prior": (parse_prior, ("otsoft", "maxent.ot", "mgt")),
    "ranking": (parse_ranking, ("plain", "otsoft")),
}
_UNSTATED = ReadOptions()


@dataclass(frozen=True, eq=False)
class Reading:
    value: Dataset
    summary: dict[str, Any]
    """What was understood, as JSON: sizes, `format`, `encoding`, and `notes` on what was set aside."""

    def table(self) -> Table:
        return tabulate(self.value)


def read(
    kind: DatasetKind, data: bytes, options: ReadOptions = _UNSTATED, frequencies: bytes | None = None
) -> Reading:
    """Any bytes give a dataset or an `InputError`. `frequencies` is the PairDistribution of a Praat grammar.

    >>> read("lexicon", b"k t b,2\\nd r s,1\\nk t b,1").value.counts
    array([3., 1.])
    """
    parse, formats = _READERS[kind]
    if options.format not in (None, *formats):
        raise InputError(
            f"A {kind} dataset has no format {options.format}. Choose from: {', '.join(formats)}."
        )
    upload = Upload(data, options)
    praat = options.format == "praat" or (not upload.is_workbook and is_praat(upload.text))
    value: Dataset
    if praat and kind == "tableaux":
        value = parse_praat(upload, None if frequencies is None else Upload(frequencies, options))
    elif praat:
        raise InputError(f"This is a Praat file, which can be read as tableaux but not as {kind}.")
    elif frequencies is not None:
        raise InputError("A file of frequencies goes only with a Praat OTGrammar. Leave it out.")
    else:
        value = parse(upload)
    return Reading(value, {**describe(value), **upload.understood, "notes": upload.notes})


def _read_path(
    kind: DatasetKind, path: FilePath, options: dict[str, Any], second: FilePath | None = None
) -> Dataset:
    frequencies = None if second is None else Path(second).read_bytes()
    return read(kind, Path(path).read_bytes(), ReadOptions(**options), frequencies).value


def read_lexicon(path: FilePath, **options: str) -> Lexicon:
    return cast(Lexicon, _read_path("lexicon", path, options))


def read_features(path: FilePath, **options: str) -> Inventory:
    return cast(Inventory, _read_path("features", path, options))


def read_classes(path: FilePath, **options: str) -> Classes:
    return cast(Classes, _read_path("classes", path, options))


def read_ratings(path: FilePath, **options: str) -> Ratings:
    return cast(Ratings, _read_path("ratings", path, options))


def read_tableaux(path: FilePath, frequencies: FilePath | None = None, **options: str) -> Tableaux:
    return cast(Tableaux, _read_path("tableaux", path, options, frequencies))


def read_prior(path: FilePath, **options: str) -> Prior:
    return cast(Prior, _read_path("prior", path, options))


def read_ranking(path: FilePath, **options: str) -> Ranking:
    return cast(Ranking, _read_path("ranking", path, options))
