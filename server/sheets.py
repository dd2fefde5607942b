"""Rows as CSV or LaTeX, in which users' text stays text."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any

from db.database import to_json

Rows = Iterable[Sequence[Any]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "\n": " ", "\r": " "}
    # After the \\ that ends a row, LaTeX would take a bare * or [ as that command's argument.
    | {character: f"{{{character}}}" for character in "*[]"}
)


def as_csv(header: Sequence[str], rows: Rows) -> Iterator[str]:
    lines = chain([header], rows)
    while chunk := list(islice(lines, 500)):
        text = io.StringIO()
        csv.writer(text).writerows([_csv_cell(cell) for cell in row] for row in chunk)
        yield text.getvalue()


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if isinstance(cell, str):
        # A leading apostrophe keeps a spreadsheet from running the cell as a formula.
        return f"'{cell}" if cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith("=") else cell
    if isinstance(cell, datetime):
        return cell.isoformat()
    return to_json(cell) if isinstance(cell, list | dict) else cell


def as_latex(header: Sequence[str], rows: Rows) -> Iterator[str]:
    rows = iter(rows)
    sample = list(islice(rows, 100))
    alignment = "".join(
        "l" if any(isinstance(r[i], str) for r in sample) else "r" for i in range(len(header))
    )
    yield "% Needs \\usepackage{booktabs}, and XeLaTeX or LuaLaTeX with a font that has IPA.\n"
    yield f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{_latex_row(header)}\\midrule\n"
    yield from map(_latex_row, chain(sample, rows))
    yield "\\bottomrule\n\\end{tabular}\n"


def _latex_row(row: Sequence[Any]) -> str:
    return " & ".join(map(_latex_cell, row)) + " \\\\\n"


def _latex_cell(cell: Any) -> str:
    if isinstance(cell, float) and math.isfinite(cell):
        digits, _, exponent = (f"{cell:.2f}" if abs(cell) >= 100 else f"{cell:.4g}").partition("e")
        return f"${digits} \\times 10^{{{int(exponent)}}}$" if exponent else f"${digits}$"
    if cell is None or isinstance(cell, float):
        return ""
    return f"${cell}$" if type(cell) is int else str(cell).translate(_LATEX)
