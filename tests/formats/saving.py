"""Small samples of each kind, and the ways in which people and spreadsheets save them."""

import csv
import io
import re
import unicodedata

import openpyxl

from ocp_models.formats.reading import read
from ocp_models.settings.reading import ReadOptions

# Each sample is its kind, its rows, and the table that it must give.
SAMPLES = {
    "otsoft": (
        "tableaux",
        [
            ["", "", "", "*Coda", "Agree(a,b)", "Dep; IO"],
            ["", "", "", "Co", "Ag", "D"],
            ["pát", "pat", 1200, 1, "", 0.5],
            ["", "-pa", 30.5, "", "**", ""],
            ["NA", "'ta", 5, "", "", -1],
            ["", "12", "", "*!", 2, ""],
        ],
        {
            "input": ["pát", "pát", "NA", "NA"],
            "candidate": ["pat", "-pa", "'ta", "12"],
            "frequency": [1200, 30.5, 5, 0],
            "*Coda": [1, 0, 0, 1],
            "Agree(a,b)": [0, 2, 0, 2],
            "Dep; IO": [0.5, 0, -1, 0],
        },
    ),
    "hgr": (
        "tableaux",
        [
            ["Input", "OUTPUT", "Hidden", "Probability", "Tab.Prob", "Iamb"],
            ["kata", "KAta", "(KAta)", 0.75, 8, 1],
            ["kata", "kaTA", "(kaTA)", 0.25, 8, 0],
            ["kata", "KAta", "(KA)ta", 0.75, 8, 0.5],
        ],
        {
            "input": ["kata"] * 3,
            "candidate": ["KAta", "KAta", "kaTA"],
            "parse": ["(KAta)", "(KA)ta", "(kaTA)"],
            "frequency": [6, 6, 2],
            "Iamb": [1, 0.5, 0],
        },
    ),
    "lexicon": (
        "lexicon",
        [["Form", "COUNT", "context"], ["'b d", 2, "fast"], ["'k é", 1.5, "slow"], ["'b d", 1200, "fast"]],
        {"form": ["'b d", "'k é"], "count": [1202, 1.5], "context": ["fast", "slow"]},
    ),
    "counts": (
        "lexicon",
        [["k é", 2.5], ["d r", 0.5], ["k é", 1]],
        {"form": ["k é", "d r"], "count": [3.5, 0.5]},
    ),
    "list": (
        "lexicon",
        [["word"], ["k t b"], ["é r"], ["k  t b"]],
        {"form": ["k t b", "é r"], "count": [2, 1]},
    ),
    "features": (
        "features",
        [["", "voice", "nasal", "high"], ["p", "-", "-", ""], ["M", "+", "+", 0], ["é", "+", "", "-"]],
        {
            "segment": ["p", "M", "é"],
            "voice": ["-", "+", "+"],
            "nasal": ["-", "+", "0"],
            "high": ["0", "0", "-"],
        },
    ),
    "classes": (
        "classes",
        [["CLASS", "Segments"], ["labial", "b, f, m"], ["back é", "k m"]],
        {"class": ["labial", "back é"], "segments": ["b f m", "k m"]},
    ),
    "ratings": (
        "ratings",
        [["subject", "Form", "Rating"], ["Zoé", "b l", 4.5], ["Bo", "b n", -1.25], ["Bo", "b l", 3]],
        {"form": ["b l", "b n"], "rating": [3.75, -1.25]},
    ),
    "prior": (
        "prior",
        [["Constraint", "SIGMA", "mu"], ["*é", 1000, 0.5], ["Max", 0.25, -1.5]],
        {"constraint": ["*é", "Max"], "mu": [0.5, -1.5], "sigma": [1000, 0.25]},
    ),
    "matrix": (
        "ranking",
        [["", "A", "Bé", "C"], ["A", "", 1, ""], ["Bé", "", "", 1], ["C", "", "", ""]],
        {"higher": ["A", "A", "Bé"], "lower": ["Bé", "C", "C"]},
    ),
    "lines": (
        "ranking",
        [["A >> Bé, F(a,b)"], ["Bé >> C"]],
        {"higher": ["A", "A", "A", "Bé"], "lower": ["Bé", "F(a,b)", "C", "C"]},
    ),
}


def text(rows, delimiter="\t", end="\n", **dialect):
    def spell(cell):
        return str(cell).replace(".", ",") if delimiter == ";" and isinstance(cell, float) else cell

    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end, **dialect).writerows(
        map(spell, row) for row in rows
    )
    return out.getvalue()


def workbook(rows, **other_sheets):
    book = openpyxl.Workbook()
    for sheet, content in [
        (book.active, rows),
        *((book.create_sheet(n), r) for n, r in other_sheets.items()),
    ]:
        for row in content:
            sheet.append([None if cell == "" else cell for cell in row])
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


LAYOUTS = {
    "clean": lambda rows: rows,
    "blank rows": lambda rows: [[], *(line for row in rows for line in (row, [""] * len(row)))],
    "trailing separators": lambda rows: [[*row, "", ""] for row in rows],
    "padded": lambda rows: [[f" {c}\u00a0" if isinstance(c, str) else c for c in row] for row in rows],
    "short rows": lambda rows: [row[: max(i for i, c in enumerate(row) if c != "") + 1] for row in rows],
    "title": lambda rows: [["Data from the spring"], [], *rows],
    "indented": lambda rows: [["", *row] for row in rows],
    "decomposed": lambda rows: [
        [unicodedata.normalize("NFD", c) if isinstance(c, str) else c for c in row] for row in rows
    ],
}


def understand(kind, data, frequencies=None, **options):
    data, frequencies = (part.encode() if isinstance(part, str) else part for part in (data, frequencies))
    return read(kind, data, ReadOptions(**options), frequencies)


def table(kind, data, **options):
    return understand(kind, data, **options).table().lists()


def mentions(*phrases):
    """A pattern for a message that has all these phrases."""
    return "(?s)" + "".join(f"(?=.*{re.escape(phrase)})" for phrase in phrases)
