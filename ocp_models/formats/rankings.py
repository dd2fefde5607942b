"""Rankings: lines such as `A >> B, C`, or OTSoft's square matrix."""

import re
from itertools import pairwise

import numpy as np

from ocp_models.arrays import Bools
from ocp_models.data.ranking import Ranking, closure
from ocp_models.errors import InputError
from ocp_models.formats.limits import MAX_NAME_LETTERS, MAX_RANKED, MAX_RANKING_LETTERS, check_size
from ocp_models.formats.numerals import read_numbers
from ocp_models.formats.sheet import quoted, tidy
from ocp_models.formats.upload import MAX_TITLE_ROWS, Upload

_OUTRANKS = re.compile(">>|≫|»")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
# A comma inside quotes or brackets is part of a name, as in AGREE(back,local).
_NAME = re.compile(r' *+"(?:[^"]|"")*+" *+(?![^,;\t])|(?:\([^()]*+\)|\[[^][]*+\]|[^,;\t])++')


def parse_ranking(upload: Upload) -> Ranking:
    if upload.is_workbook:
        sheet = upload.sheet
        check_size(sheet.codes.size, 2 * MAX_RANKED**2, "cells")
        lines = {number: "\t".join(sheet.row(row)) for row, number in enumerate(sheet.row_numbers.tolist())}
    else:
        check_size(len(upload.text), MAX_RANKING_LETTERS, "letters")
        lines = dict(enumerate(upload.text.split("\n"), 1))
    as_lines = upload.options.format != "otsoft" and any(map(_OUTRANKS.search, lines.values()))
    upload.understood["format"] = "plain" if as_lines else "otsoft"
    constraints, stated = _from_lines(upload, lines) if as_lines else _from_matrix(upload)
    dominates = closure(stated)
    if dominates.diagonal().any():
        cycle = np.flatnonzero((dominates & dominates.T)[dominates.diagonal().argmax()])
        names = ", ".join(quoted(constraints[index]) for index in cycle[:10])
        raise InputError(f"The ranking has a cycle through {names}. No constraint can outrank itself.")
    return Ranking(constraints, dominates)


def _from_lines(upload: Upload, lines: dict[int, str]) -> tuple[tuple[str, ...], Bools]:
    indices: dict[str, int] = {}
    dominates = np.zeros((MAX_RANKED, MAX_RANKED), bool)
    statements = 0
    for number, line in lines.items():
        if not (line := _QUOTED.sub(_cell, line).strip(" \t,;\u00a0")):
            continue
        if not _OUTRANKS.search(line):
            if line.startswith("#"):
                continue
            if indices or number > MAX_TITLE_ROWS or ">" in line:
                raise InputError(f"Row {number}: {quoted(line)} ranks nothing. Write it as A >> B, C.")
            upload.skip_title(number, line)
            continue
        strata = [_names(stratum, number) for stratum in _OUTRANKS.split(line)]
        members = [[indices.setdefault(name, len(indices)) for name in names] for names in strata]
        check_size(len(indices), MAX_RANKED, "constraints")
        statements += sum(map(len, members))
        check_size(statements, 100 * MAX_RANKED, "names")
        for higher, lower in pairwise(members):
            dominates[np.ix_(higher, lower)] = True
    return tuple(indices), dominates[: len(indices), : len(indices)].copy()


def _cell(found: re.Match[str]) -> str:
    """A spreadsheet quotes whole lines and empty cells. Other quotes hold a name."""
    return _unquoted(found[0]) if not found[1] or _OUTRANKS.search(found[1]) else found[0]


def _unquoted(text: str) -> str:
    whole = _QUOTED.fullmatch(text)
    return whole[1].replace('""', '"') if whole else text


def _names(stratum: str, row: int) -> list[str]:
    stratum = stratum.strip()
    if stratum[:1] + stratum[-1:] == "{}":
        stratum = stratum[1:-1]
    names = [name for found in _NAME.findall(stratum) if (name := tidy(_unquoted(found.strip())))]
    if not names or any(name[0] in ">\0" or len(name) > MAX_NAME_LETTERS for name in names):
        raise InputError(f"Row {row}: each side of >> needs constraint names, as in A >> B, C.")
    return list(dict.fromkeys(names))


def _from_matrix(upload: Upload) -> tuple[tuple[str, ...], Bools]:
    table = upload.below_title(max(2, upload.sheet.width // 2 + 1))
    if table.width < 2 or len(table) < 2:
        raise InputError(
            "A ranking is lines such as A >> B, C, or a square table with 1 where a row dominates."
        )
    labels, cells = table[1:].columns([0]), table.columns(slice(1, None)).named_columns()
    check_size(cells.width, MAX_RANKED, "constraints")
    constraints = cells[:1].distinct_names("the constraint")
    indices = {name: index for index, name in enumerate(constraints)}
    rows = labels.distinct_names("the constraint")
    if stray := next((name for name in rows if name not in indices), ""):
        raise labels.refusal(
            stray, f"{quoted(stray)} has no column. Rows and columns name the same constraints."
        )
    advice = "Write 1 where the row dominates the column, and leave the rest empty."
    values = np.nan_to_num(read_numbers(upload, cells[1:], advice=advice))
    if (other := ~np.isin(values, (0, 1))).any():
        raise cells[1:].refusal(other, f"only 1 and 0 have a meaning here. {advice}")
    dominates = np.zeros((len(constraints), len(constraints)), bool)
    dominates[[indices[name] for name in rows]] = values == 1
    return constraints, dominates
