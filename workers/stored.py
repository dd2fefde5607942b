"""Datasets and results as the database holds them, and as the kinds see them."""

from __future__ import annotations

import io
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import orjson

from db import datasets, trials
from db.claims import Outcome
from db.database import Database
from db.datasets import DatasetRecord
from db.errors import NotFoundError
from db.trials import TrialRecord
from ocp_models.arrays import Arrays
from ocp_models.errors import InputError
from ocp_models.report import Report, Table
from ocp_models.settings.reading import ReadOptions

if TYPE_CHECKING:
    from ocp_models.formats.reading import Reading

T = TypeVar("T")


def outcome_of(report: Report) -> Outcome:
    metrics = {name: _plain_number(value) for name, value in report.metrics.items()}
    unexplained = {
        name: f"The value is {report.metrics[name]}, which JSON can't hold."
        for name, value in metrics.items()
        if value is None and report.metrics[name] is not None
    }
    return Outcome(
        headline=report.headline,
        metrics=metrics,
        notes={**unexplained, **report.notes},
        tables={name: _pack_table(table) for name, table in report.tables.items()},
        arrays=_pack_arrays(report.arrays) if report.arrays else None,
    )


def _plain_number(value: float | None) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    return int(value) if isinstance(value, int | np.integer | np.bool_) else float(value)


def _pack_table(table: Table) -> bytes:
    return zlib.compress(orjson.dumps(table.lists(), option=orjson.OPT_SERIALIZE_NUMPY), 1)


def _pack_arrays(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


@dataclass
class SavedTrial(TrialRecord):
    """A trial's record, with the means to fetch its tables and its model."""

    database: Database

    def table(self, name: str) -> Table:
        with self.database.reading() as connection:
            return Table(orjson.loads(zlib.decompress(trials.table(connection, self, name))))

    def arrays(self) -> Arrays:
        with self.database.reading() as connection:
            return dict(np.load(io.BytesIO(trials.arrays(connection, self))))


class SavedInputs:
    """What the parameters of one request, or of one claim, name."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._records: dict[str, DatasetRecord] = {}

    def record(self, name: str) -> DatasetRecord:
        if name not in self._records:
            self._records[name] = self._fetch(datasets.get, name)
        return self._records[name]

    def dataset(self, name: str, form: type[T]) -> T:
        record = self.record(name)
        value = reading_of(self.database, record).value
        if not isinstance(value, form):
            raise InputError(f"The dataset '{name}' is of kind {record.kind}, which can't be used here.")
        return value

    def trial(self, trial_id: int) -> SavedTrial:
        return succeeded(SavedTrial(**vars(self._fetch(trials.get, trial_id)), database=self.database))

    def _fetch(self, get: Callable[[Any, Any], T], key: object) -> T:
        try:
            with self.database.reading() as connection:
                return get(connection, key)
        except NotFoundError as missing:
            raise InputError(str(missing)) from None


def succeeded(trial: SavedTrial) -> SavedTrial:
    if trial.state != "succeeded":
        raise InputError(f"Trial {trial.id} has no result: its state is {trial.state}.")
    return trial


@dataclass(frozen=True)
class _Source:
    hash: str
    database: Database = field(compare=False)
    record: DatasetRecord = field(compare=False)


def reading_of(database: Database, record: DatasetRecord) -> Reading:
    """The parsed dataset. A process remembers the last few by their hashes, and datasets never change."""
    return _read(_Source(record.hash, database, record))


@lru_cache(maxsize=32)
def _read(source: _Source) -> Reading:
    from ocp_models.formats.reading import read  # Slow to import, and most commands read no file.

    with source.database.reading() as connection:
        parts = datasets.contents(connection, source.record)
    kind: Any = source.record.kind
    return read(kind, parts["file"], ReadOptions(**source.record.options), parts.get("frequencies"))
