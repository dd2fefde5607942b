"""Tableaux as a table: OTSoft's layout, and those of maxent.ot, the MaxEnt Grammar Tool, OT-Help and HGR."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.data.tableaux import Tableaux
from ocp_models.errors import InputError
from ocp_models.formats.grouping import subgroup
from ocp_models.formats.numerals import check_no_total, is_number, read_numbers
from ocp_models.formats.sheet import Sheet, label, quoted
from ocp_models.formats.upload import Upload

END = "[end of tableaux]"
TAB_PROB = ("tab prob", "tabprob")
_HIDDEN = re.compile("hidden( structure)?")
_PROBABILITY = re.compile("prob(abilit(y|ies)|s)?|proportions?")
_NOT_COUNTS = re.compile(r"\b(prob(abilit(y|ies)|s)?|proportions?|per ?cent(ages?)?|rel(ative)?|expected)\b")
_FREQUENCY = re.compile(
    r"|.*(freq|count|prob|observ|token|winner|optim|percent|proportion).*|[nfp]|obs|num(ber)?"
)


@dataclass(frozen=True)
class _Layout:
    """The columns after the input and the candidate, and before the constraints."""

    frequency: int
    hidden: bool
    tableau_frequency: bool
    proportions: bool

    @property
    def first_constraint(self) -> int:
        return self.frequency + 1 + self.tableau_frequency


def parse_tableaux(upload: Upload) -> Tableaux:
    table = _before_end(upload.below_title(4))
    layout = _layout(upload, table)
    marks = table.columns(slice(layout.first_constraint, None)).named_columns()
    constraints = marks[:1].distinct_names("the constraint")
    # A row of abbreviations has no candidate, or repeats the header's labels.
    top = 2 if len(table) > 1 and _is_second_header(table) else 1
    abbreviations = _abbreviations(upload, constraints, marks[1:2]) if top == 2 else constraints
    columns = np.isin(table.column_numbers, marks.column_numbers)
    columns[: layout.first_constraint] = True
    body = _with_inputs(table[top:].columns(columns))
    weights, violations = _numbers(upload, body, layout)
    if len(body) > 2 and not body.filled[-1, layout.first_constraint :].any():
        check_no_total(body.columns([1]), np.nan_to_num(weights[:, 0]))

    first_of_input, input_of_row = subgroup(np.zeros(len(body), int), body.codes[:, 0])
    first_of_candidate, candidate_of_row = subgroup(input_of_row, body.codes[:, 1])
    first_of_parse, parse_of_row = subgroup(candidate_of_row, body.codes[:, 2] * layout.hidden)
    candidates = body[first_of_candidate].columns([1]).names("the candidate")
    parses = [""] * len(first_of_parse)
    if layout.hidden:
        named = body[first_of_parse].columns([2])
        names = iter(named[named.filled[:, 0]].names("the parse"))
        parses = [next(names) if filled else "" for filled in named.filled[:, 0]]
    if repeats := len(body) - len(first_of_parse):
        _check_same(body, violations, first_of_parse[parse_of_row], "violations", layout.first_constraint)
        upload.notes.append(
            f"Rows that repeat an earlier candidate had their frequencies pooled: {repeats:,}."
        )

    frequencies, proportions = weights[:, 0], layout.proportions
    if layout.tableau_frequency:
        frequencies, proportions = _counts(
            upload, body, weights, input_of_row, first_of_candidate, layout.frequency + 1
        )
    given = np.bincount(parse_of_row, ~np.isnan(frequencies)) > 0
    of_parse = np.where(given, np.bincount(parse_of_row, np.nan_to_num(frequencies)), np.nan)
    candidate_of_parse = candidate_of_row[first_of_parse]
    return Tableaux(
        constraints=constraints,
        abbreviations=abbreviations,
        inputs=tuple(body[first_of_input].columns([0]).names("the input")),
        candidates=tuple(candidates),
        input_of_candidate=input_of_row[first_of_candidate],
        frequencies=_once_per_candidate(body[first_of_parse], of_parse, candidate_of_parse, layout),
        parses=tuple(parses),
        candidate_of_parse=candidate_of_parse,
        violations=violations[first_of_parse],
        proportions=proportions,
    )


def _before_end(table: Sheet) -> Sheet:
    """OT-Help's options follow its end mark."""
    ends = [code for code in table.columns([0]).used() if table.texts[code].casefold() == END]
    return table[: np.isin(table.codes[:, 0], ends).argmax()].trimmed() if ends else table


def _layout(upload: Upload, table: Sheet) -> _Layout:
    words = [label(cell) for cell in table.row(0)[:5]] if len(table) else []
    words += [""] * 5
    hidden = bool(_HIDDEN.fullmatch(words[2]))
    at = 2 + hidden
    tableau_frequency = words[at + 1] in TAB_PROB
    if not len(table) or table.width <= at + 1 + tableau_frequency:
        raise InputError(
            "Tableaux need columns for the input, the candidate and the frequency, then one for each "
            "constraint, with tabs, commas or semicolons between them."
        )
    header, stated = table[:1], upload.options.format
    third, *names = table.row(0)[at:]
    if is_number(third) or (words[1] and not third and all(map(is_number, filter(None, names)))):
        raise header.refusal(header.filled, "the header is missing. Add a row that names the constraints.")
    if not stated and not _FREQUENCY.fullmatch(words[at]):
        raise header.columns([at]).refusal(
            third,
            f"{quoted(third)} stands over the column of frequencies. If it is a constraint, insert that "
            "column before it. If not, call it 'frequency', or state format=maxent.ot.",
        )
    hgr = hidden or tableau_frequency or bool(words[0] and _PROBABILITY.fullmatch(words[at]))
    if stated == "hgr" and not hgr:
        raise header.refusal(header.filled, "HGR's header starts input, output, [hidden], probability.")
    upload.understood["format"] = "hgr" if hgr else stated or ("maxent.ot" if words[0] else "otsoft")
    return _Layout(at, hidden, tableau_frequency, "%" in third or bool(_NOT_COUNTS.search(words[at])))


def _is_second_header(table: Sheet) -> bool:
    first, second = table.codes[:2, :3]
    if not second.any():
        # Violations with no candidate are refused further on, unless the constraints are just numbered.
        cells = [cell for cell in table.row(1) if cell]
        numbered = cells == [str(number + 1) for number in range(len(cells))] and len(cells) > 1
        return numbered or not all(map(is_number, cells)) or table.row(0)[3:] == table.row(1)[3:]
    return bool(second[2] and (first == second).all()) or table.text(1, 2).casefold() in ("freq", "frequency")


def _abbreviations(upload: Upload, constraints: tuple[str, ...], row: Sheet) -> tuple[str, ...]:
    given = iter(row.columns(row.filled[0]).names("the abbreviation"))
    short = [next(given) if filled else name for name, filled in zip(constraints, row.filled[0], strict=True)]
    uses = Counter(short) + Counter(name for name, own in zip(constraints, short, strict=True) if name != own)
    if shared := [quoted(text) for text, count in uses.items() if count > 1]:
        upload.notes.append(
            f"Abbreviations that fit several constraints weren't kept: {', '.join(shared[:10])}."
        )
    return tuple(own if uses[own] == 1 else name for name, own in zip(constraints, short, strict=True))


def _with_inputs(body: Sheet) -> Sheet:
    """The candidates' rows, each with the input that it continues. An input may stand on a row of its own."""
    if not len(body):
        raise InputError("The file has a header and no candidates.")
    filled = body.filled
    if not filled[0, 0]:
        raise body.refusal(~filled, "the first tableau has no input.")
    body.codes[:, 0] = body.codes[np.maximum.accumulate(np.arange(len(body)) * filled[:, 0]), 0]
    alone = ~filled[:, 1:].any(axis=1) & np.append(~filled[1:, 0], False)
    body = body[~alone] if alone.any() else body
    if not (candidates := body.columns([1])).codes.all():
        raise candidates.refusal(
            ~candidates.filled,
            "the candidate is missing. Name it (a null output can be ∅), or remove the row.",
        )
    return body


def _numbers(upload: Upload, body: Sheet, layout: _Layout) -> tuple[Floats, Floats]:
    """The frequency columns, NaN where they are empty, and the violations."""
    cells = body.columns(slice(layout.frequency, None))
    count = layout.first_constraint - layout.frequency
    advice = "Write a number or stars, or leave the cell empty."
    values = read_numbers(upload, cells, counts=count, stars=True, advice=advice)
    weights, violations, heads = values[:, :count], values[:, count:], cells.columns(slice(count))
    if starred := next((heads.texts[code] for code in heads.used() if "*" in heads.texts[code]), ""):
        raise heads.refusal(
            starred, "this column is for frequencies, not stars. Is it missing from the file?"
        )
    if (weights < 0).any():
        raise heads.refusal(weights < 0, "a frequency can't be negative.")
    violations[np.isnan(violations)] = 0
    return weights, violations


def _check_same(body: Sheet, values: Floats, earlier: Ints, what: str, first_column: int) -> None:
    """Refuse the first row whose values aren't those of its `earlier` row."""
    if (differs := values != values[earlier]).any():
        row, column = divmod(int(differs.argmax()), values.shape[1])
        first, second = sorted(body.row_numbers[[earlier[row], row]].tolist())
        whose = f"the candidate {quoted(body.text(row, 1))} of " * (what != "tab.prob")
        raise InputError(
            f"Row {first} and row {second} give {whose}the input {quoted(body.text(row, 0))} different "
            f"{what} in column {body.column_numbers[first_column + column]}. Correct or rename one."
        )


def _counts(
    upload: Upload, body: Sheet, weights: Floats, input_of_row: Ints, first_of_candidate: Ints, column: int
) -> tuple[Floats, bool]:
    """HGR's probabilities times each tableau's frequency, and whether these remain proportions."""
    shares, totals = weights.T
    above = np.maximum.accumulate(np.arange(len(body)) * ~np.isnan(totals))
    totals = np.where(input_of_row[above] == input_of_row, totals[above], np.nan)
    if np.isnan(totals).any():
        raise body.columns([column]).refusal(np.isnan(totals), "tab.prob is missing. Fill it in.")
    inputs = input_of_row[first_of_candidate]
    _check_same(
        body[first_of_candidate],
        totals[first_of_candidate, None],
        np.searchsorted(inputs, inputs),
        "tab.prob",
        column,
    )
    counts, known = shares * totals, np.nan_to_num(shares)
    decimals = next((places for places in range(12) if (known == known.round(places)).all()), 12)
    slack = np.minimum(totals * 0.51 * 10.0**-decimals, 0.05)
    if (totals == totals.round()).all() and not (np.abs(counts - counts.round()) > slack).any():
        upload.notes.append("The frequencies are whole counts: each probability times tab.prob.")
        return counts.round(), False
    upload.notes.append("The probabilities times tab.prob aren't whole, so they give no sample size.")
    return counts, True


def _once_per_candidate(rows: Sheet, of_parse: Floats, candidate_of_parse: Ints, layout: _Layout) -> Floats:
    """A candidate's frequency is repeated on its parses, or left empty on some."""
    given = np.flatnonzero(~np.isnan(of_parse))
    owners = candidate_of_parse[given]
    _check_same(
        rows[given], of_parse[given, None], np.searchsorted(owners, owners), "frequencies", layout.frequency
    )
    frequencies = np.zeros(candidate_of_parse[-1] + 1)
    frequencies[owners] = of_parse[given]
    return frequencies
