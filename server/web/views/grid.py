"""One page of a table, searched and sorted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flask import request, url_for

from ocp_models.formats.sheet import tidy
from ocp_models.report import Table
from server.web.views.wording import MISSING, decimals_for, number, setting

_IDENTIFIERS = ("seed", "job")


@dataclass(frozen=True)
class Pager:
    argument: str
    """The name of the page number in the address."""
    size: int
    total: int

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def page(self) -> int:
        return min(max(request.args.get(self.argument, 1, int), 1), self.pages)

    @property
    def span(self) -> slice:
        return slice((self.page - 1) * self.size, min(self.page * self.size, self.total))


class Cell(NamedTuple):
    text: str
    href: str | None = None
    decomposition: str | None = None
    """The form that explains this row's item under the trial in this cell."""


class Column(NamedTuple):
    name: str
    numeric: bool
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    pager: Pager
    searchable: bool


def grid_of(table: Table, size: int = 25, *, link_trials: bool = False) -> Grid:
    """The address says which rows: `find`, `sort` (with `-` before it to descend) and `page`."""
    columns = {name: cells for name, cells in table.lists().items() if any(c is not None for c in cells)}
    rows: Sequence[int] = range(len(table))
    if wanted := tidy(request.args.get("find", "")):
        texts = [column for column in columns.values() if not _is_numeric(column)]
        rows = sorted({row for text in texts for row, cell in enumerate(text) if wanted in str(cell or "")})
    order = request.args.get("sort", "")
    # A user's own column may begin with a minus, so the sign is always there to be removed.
    if (keys := columns.get(order[1:])) is not None:
        key = keys.__getitem__ if _is_numeric(keys) else lambda row: str(keys[row])
        known = sorted((row for row in rows if keys[row] is not None), key=key, reverse=order[0] == "-")
        rows = known + [row for row in rows if keys[row] is None]
    pager = Pager("page", size, len(rows))
    shown = rows[pager.span]
    page = {name: [column[row] for row in shown] for name, column in columns.items()}
    arranged = [_linked(name, page) if link_trials else column_of(name, page[name]) for name in page]
    return Grid(arranged, pager, len(table) > size)


def column_of(name: str, cells: Sequence[Any]) -> Column:
    if not _is_numeric(cells) or name in _IDENTIFIERS:
        return Column(name, _is_numeric(cells), [Cell(setting(cell)) for cell in cells])
    decimals = decimals_for(cell for cell in cells if cell is not None)
    return Column(name, True, [Cell(number(cell, decimals)) for cell in cells])


def _is_numeric(cells: Sequence[Any]) -> bool:
    return not any(isinstance(cell, str | bool | list | dict) for cell in cells)


def _linked(name: str, page: dict[str, list[Any]]) -> Column:
    """A trial's id leads to that trial, and so does the name of its model."""
    if "trial" in name.split("_") and all(cell is None or type(cell) is int for cell in page[name]):
        return _trial_column(name, page)
    column = column_of(name, page[name])
    if trials := page.get(f"{name}_trial") or (name == "model" and page.get("trial")):
        pairs = zip(column.cells, trials, strict=True)
        return column._replace(cells=[cell._replace(href=trial and _address(trial)) for cell, trial in pairs])
    return column


def _address(trial: int) -> str:
    return url_for("web.trials.show", trial_id=trial)


def _trial_column(name: str, page: dict[str, list[Any]]) -> Column:
    named = {"input": page.get("input") or page.get("form")}
    named |= {side: page.get(side) for side in ("target", "competitor")}
    cells = []
    for row, trial in enumerate(page[name]):
        if trial is None:
            cells.append(Cell(MISSING))
            continue
        contest = {part: column[row] for part, column in named.items() if column}
        explained = _decomposition_form(trial, **contest) if "input" in contest else None
        cells.append(Cell(str(trial), _address(trial), explained))
    return Column(name, False, cells)


def _decomposition_form(trial: int, **contest: str | None) -> str:
    given: dict[str, Any] = {f"params.{name}": value for name, value in {"trial": trial, **contest}.items()}
    return url_for("web.new_job.form", kind_name="decomposition", **given)
