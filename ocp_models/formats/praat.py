"""Praat's OTGrammar, which holds tableaux, and its PairDistribution, which holds their frequencies."""

import math
from array import array
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np

from ocp_models.arrays import Floats
from ocp_models.data.tableaux import Tableaux, violation_ranks
from ocp_models.errors import InputError
from ocp_models.formats.limits import MAX_COLUMNS, MAX_ROWS, check_shape
from ocp_models.formats.numerals import spell_numbers
from ocp_models.formats.praat_text import Stream, praat_string
from ocp_models.formats.sheet import quoted
from ocp_models.formats.upload import Upload

Strategy = Literal["OptimalityTheory", "HarmonicGrammar", "LinearOT", "PositiveHG", "MaximumEntropy"]

_MAX_MARKS = 32_767
"""Praat reads violations as 16-bit integers."""
_BOTH_FILES = "Upload the OTGrammar as the file, and the PairDistribution as its frequencies."


def parse_praat(upload: Upload, frequencies: Upload | None) -> Tableaux:
    stream = Stream(upload.text, "OTGrammar", _BOTH_FILES)
    upload.understood["format"] = "praat"
    if stream.version >= 1:
        upload.understood["strategy"] = stream.enum("the decision strategy")
    if stream.version >= 2:
        stream.numbers(1, "the leak")
    constraints: dict[str, None] = {}
    for _ in range(stream.length("constraints", 1, MAX_COLUMNS)):
        name = stream.string("a constraint's name")
        if not name or name in constraints:
            raise stream.refusal(f"the constraint name {quoted(name)} is empty or used twice. Rename it.")
        constraints[name] = None
        stream.numbers(3 if stream.version >= 2 else 2, "a constraint's ranking, disharmony or plasticity")
    if fixed := stream.length("fixed rankings", 0, MAX_ROWS):
        if not set(stream.numbers(2 * fixed, "a fixed ranking")) <= set(range(1, len(constraints) + 1)):
            raise stream.refusal(f"a fixed ranking is two constraint numbers, from 1 to {len(constraints)}.")
        upload.notes.append(
            "The grammar's fixed rankings aren't part of its tableaux: upload them as a ranking."
        )
    tableaux = _tableaux(stream, tuple(constraints))
    stream.end()
    if any(tableaux.parses):
        upload.notes.append("Candidates of one input that share a name were read as its hidden parses.")
    if frequencies is None:
        upload.notes.append(f"A grammar alone has no observations. {_BOTH_FILES}")
        return tableaux
    return replace(tableaux, frequencies=_frequencies(frequencies, tableaux))


def _tableaux(stream: Stream, constraints: tuple[str, ...]) -> Tableaux:
    inputs: dict[str, None] = {}
    candidates: dict[tuple[int, str], int] = {}
    owners: list[int] = []
    marks = array("d")
    for source in range(stream.length("tableaux", 1, MAX_ROWS)):
        name = stream.string("an input")
        if name in inputs:
            raise stream.refusal(f"the input {quoted(name)} has a second tableau. Merge them, or rename one.")
        inputs[name] = None
        size = stream.length("candidates", 1)
        check_shape(len(owners) + size, len(constraints))
        for _ in range(size):
            owners.append(candidates.setdefault((source, stream.string("a candidate")), len(candidates)))
            marks.fromlist(stream.numbers(len(constraints), "a violation"))
    order = np.argsort(owners, kind="stable")
    candidate_of_parse = np.array(owners)[order]
    place = np.arange(len(owners)) - np.searchsorted(candidate_of_parse, candidate_of_parse)
    shared = Counter(owners)
    return Tableaux(
        constraints=constraints,
        abbreviations=constraints,
        inputs=tuple(inputs),
        candidates=tuple(name for _, name in candidates),
        input_of_candidate=np.array([source for source, _ in candidates]),
        frequencies=np.zeros(len(candidates)),
        parses=tuple(
            f"parse {number + 1}" if shared[owner] > 1 else ""
            for owner, number in zip(candidate_of_parse.tolist(), place.tolist(), strict=True)
        ),
        candidate_of_parse=candidate_of_parse,
        violations=np.frombuffer(marks).reshape(len(owners), -1)[order],
    )


def _pairs(tableaux: Tableaux) -> list[tuple[str, str]]:
    return list(zip(tableaux.input_names, tableaux.candidates, strict=True))


def _frequencies(upload: Upload, tableaux: Tableaux) -> Floats:
    stream = Stream(upload.text, "PairDistribution", _BOTH_FILES)
    totals = dict.fromkeys(_pairs(tableaux), 0.0)
    for _ in range(stream.length("pairs", 0, MAX_ROWS)):
        pair = stream.string("an input"), stream.string("an output")
        (weight,) = stream.numbers(1, "a weight")
        if weight < 0:
            raise stream.refusal("a weight can't be negative.")
        if pair in totals:
            totals[pair] += weight
        elif weight:
            raise stream.refusal(
                f"the grammar has no candidate {quoted(pair[1])} for the input {quoted(pair[0])}. "
                "Add it, or correct the spelling."
            )
    stream.end()
    return np.array(list(totals.values()))


def write_grammar(tableaux: Tableaux, values: Floats, strategy: Strategy) -> str:
    """An OTGrammar in which Praat finds the same output probabilities.

    `values` has a ranking value or a weight for each constraint. Hidden parses become candidates that share
    their output's name. The file holds no noise: Praat asks for that when it evaluates.
    """
    values = np.asarray(values, float)
    if values.shape != (len(tableaux.constraints),) or not np.isfinite(values).all():
        raise InputError("A Praat grammar needs one finite value for each constraint of the tableaux.")
    marks, remark = tableaux.violations, ""
    if (marks != marks.round()).any() or np.abs(marks).max() > _MAX_MARKS:
        if strategy == "OptimalityTheory":
            marks, remark = _ranks(tableaux), " ! violations are replaced by their ranks within each tableau"
        else:
            scale = _scale(tableaux)
            marks, remark = (marks * scale).round(), f" ! violations are multiplied by {scale}"
            if strategy == "MaximumEntropy":  # Elsewhere only the order of harmonies counts.
                values, remark = values / scale, f"{remark}, and weights divided by it"
    lines = ['File type = "ooTextFile"', 'Object class = "OTGrammar 2"', "", f"<{strategy}>", "0 ! leak"]
    lines.append(f"{len(values)} constraints")
    for number, (name, value) in enumerate(zip(tableaux.constraints, values.tolist(), strict=True), 1):
        lines.append(f"constraint [{number}]: {praat_string(name)} {value!r} {value!r} 1")
    lines += ["", "0 fixed rankings", "", f"{len(tableaux.inputs)} tableaus{remark}"]
    rows = zip(tableaux.candidate_of_parse.tolist(), spell_numbers(marks), strict=True)
    sizes = np.bincount(tableaux.input_of_parse).tolist()
    for number, (name, size) in enumerate(zip(tableaux.inputs, sizes, strict=True), 1):
        lines.append(f"input [{number}]: {praat_string(name)} {size}")
        for place, (candidate, cells) in zip(range(1, size + 1), rows, strict=False):
            lines.append(
                f"   candidate [{place}]: {praat_string(tableaux.candidates[candidate])} {' '.join(cells)}"
            )
    return "\n".join(lines) + "\n"


def _ranks(tableaux: Tableaux) -> Floats:
    ranks = violation_ranks(tableaux.violations, tableaux.input_of_parse)
    if ranks.max() > _MAX_MARKS:
        raise InputError(
            f"Praat can't tell more than {_MAX_MARKS:,} degrees of violation apart in one tableau."
        )
    return ranks


def _scale(tableaux: Tableaux) -> int:
    """The least factor that makes every violation whole. One for all keeps the noise on weights the same."""
    scale, largest = 1, float(np.abs(tableaux.violations).max())
    for name, marks in zip(tableaux.constraints, tableaux.violations.T, strict=True):
        for mark in np.unique(marks).tolist():
            fraction = Fraction(mark).limit_denominator(_MAX_MARKS)
            scale = math.lcm(scale, fraction.denominator)
            if not math.isclose(fraction, mark, rel_tol=1e-11) or scale * largest > _MAX_MARKS:
                raise InputError(
                    f"Praat holds only whole violations up to {_MAX_MARKS:,}, and no common factor brings "
                    f"these within that ({quoted(name)} has {mark:g}). Round them, or export OTSoft text."
                )
    return scale


def write_pair_distribution(tableaux: Tableaux) -> str:
    """Each input and candidate with its frequency, to go with `write_grammar`."""
    lines = [
        'File type = "ooTextFile"',
        'Object class = "PairDistribution"',
        "",
        f"{len(tableaux.candidates)} pairs",
    ]
    weights = spell_numbers(tableaux.frequencies[:, None])
    for (source, candidate), (weight,) in zip(_pairs(tableaux), weights, strict=True):
        lines.append(f"{praat_string(source)} {praat_string(candidate)} {weight}")
    return "\n".join(lines) + "\n"
