"""What a trial or a whole job found, in one shape for pages and figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from typing import Any, Literal, NamedTuple
from zlib import crc32

import numpy as np
from flask import request, url_for

from analysis.figures.catalogue import Plot, plots_of
from db.errors import NotFoundError
from db.jobs import JobRecord
from ocp_models.data.tableaux import Tableaux
from ocp_models.errors import InputError
from ocp_models.report import Table
from server.context import lab
from server.operations import jobs, trials
from server.web.views.grid import Grid, grid_of
from server.web.views.tableaux import Fit, TableauxPage, tableaux_page
from workers.registry import find_kind
from workers.stored import SavedInputs, SavedTrial

_RELEASE = version("ocplab")


class Picture(NamedTuple):
    result: "Result"
    plot: Plot
    views: list[str]
    view: str | None

    def address(self, form: str, *, download: bool = False) -> str:
        return url_for(
            "web.figures.image",
            scope=self.result.scope,
            number=self.result.id,
            name=self.plot.name,
            form=form,
            view=self.view or None,
            download=1 if download else None,
            v=self.result.stamp,
        )


class Score(NamedTuple):
    """The answer to "how good is this form?": the score and its terms, or why there is none."""

    scores: Mapping[str, Any] | None = None
    terms: list[tuple[str, float]] | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Result:
    """Two results are equal when they must show the same, so one can be a cache's key."""

    scope: Literal["jobs", "trials"]
    id: int
    version: str
    headline: str = field(compare=False)
    metrics: Mapping[str, float | None] = field(compare=False)
    notes: Mapping[str, str] = field(compare=False)
    tables: Mapping[str, Table] = field(compare=False)
    trial: SavedTrial | None = field(default=None, compare=False)

    @classmethod
    def of_trial(cls, trial: SavedTrial) -> "Result":
        finished, tables = str(trial.finished), _StoredTables(trial.id, str(trial.finished), trial)
        return cls("trials", trial.id, finished, trial.headline, trial.metrics, trial.notes, tables, trial)

    @classmethod
    def of_job(cls, job: JobRecord) -> "Result":
        report = jobs.summary(lab(), job)
        state = f"{job.created} {job.counts}"
        return cls("jobs", job.id, state, report.headline, report.metrics, report.notes, report.tables)

    @property
    def stamp(self) -> int:
        """In a figure's address, so that a browser may keep the figure for good."""
        return crc32(f"{_RELEASE} {self.version}".encode())

    def pictures(self) -> list[Picture]:
        found = []
        for plot in plots_of(self.tables):
            views = plot.views(self.tables)
            asked = request.args.get(f"view.{plot.name}")
            found.append(Picture(self, plot, views, asked if asked in views else next(iter(views), None)))
        return found

    @property
    def table_name(self) -> str:
        name = request.args.get("table")
        if name and name not in self.tables:
            raise NotFoundError(f"This result has no table '{name}'. It has {', '.join(self.tables)}.")
        return name or next(iter(self.tables), "")

    def grid(self) -> Grid:
        return grid_of(self.tables[self.table_name], link_trials=True)

    def table_address(self, form: str) -> str:
        if self.trial:
            return url_for("trials.table", id=self.id, name=self.table_name, format=form)
        return url_for("jobs.summary", id=self.id, table=self.table_name, format=form)

    def tableaux(self) -> TableauxPage | None:
        name = self.trial and self.trial.params.get("tableaux")
        if not name or not {"constraints", "predictions"} <= set(self.tables):
            return None
        data = SavedInputs(lab().database).dataset(name, Tableaux)
        constraints, predictions = self.tables["constraints"], self.tables["predictions"]
        values = dict(zip(constraints["constraint"], np.array(constraints["value"], float), strict=True))
        # A fold's grammar was fitted to only part of the file's observations.
        fitted = data.with_frequencies(np.array(predictions["frequency"], float))
        return tableaux_page(fitted, Fit(values, np.array(predictions["predicted"], float)))

    def score(self) -> Score | None:
        """Of the `form` in the address. None if this isn't a model that scores forms."""
        if not self.trial or not find_kind(self.trial.kind).scores_forms:
            return None
        if not (form := request.args.get("form", "").strip()):
            return Score()
        try:
            scores = next(trials.score(lab(), self.id, [form]).rows())
        except InputError as refusal:
            return Score(refusal=str(refusal))
        try:
            explained = trials.score(lab(), self.id, [form], explain=True).lists()
        except InputError:  # The model has no named parts.
            return Score(scores)
        return Score(
            scores, sorted(zip(explained["term"], explained["size"], strict=True), key=lambda t: t[1])
        )


@dataclass(frozen=True)
class _StoredTables(Mapping[str, Table]):
    """A trial's tables, each fetched only if it is wanted."""

    trial_id: int
    finished: str
    trial: SavedTrial = field(compare=False)

    def __getitem__(self, name: str) -> Table:
        if name not in self:
            raise KeyError(name)
        return _fetch(self, name)

    def __contains__(self, name: object) -> bool:
        return name in self.trial.tables

    def __iter__(self) -> Iterator[str]:
        return iter(self.trial.tables)

    def __len__(self) -> int:
        return len(self.trial.tables)


@lru_cache(maxsize=16)
def _fetch(tables: _StoredTables, name: str) -> Table:
    return tables.trial.table(name)
