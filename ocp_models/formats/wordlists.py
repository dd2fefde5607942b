"""Lexicons and ratings: forms, each with a number."""

import re
from collections.abc import Sequence

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.data.forms import MAX_FORM_SEGMENTS
from ocp_models.data.lexicon import Lexicon
from ocp_models.data.ratings import Ratings
from ocp_models.errors import InputError
from ocp_models.formats.arabic import ARABIC_LETTER, transcribe
from ocp_models.formats.grouping import group
from ocp_models.formats.limits import MAX_ROWS, check_size
from ocp_models.formats.numerals import check_no_total, is_number, read_numbers
from ocp_models.formats.sheet import Sheet, label, quoted
from ocp_models.formats.upload import MAX_TITLE_ROWS, Upload

# Patterns for each column's header, the most telling first.
_FORM = (
    "forms?",
    "transcriptions?|ipa|segments|pronunciations?",
    "(non|nonce )?words?|roots?|onsets?|stems?|syllables?|stimul(us|i)|lexicon|جذر|الجذر",
    "items?",
)
_COUNT = ("counts?", "freq|frequency|frequencies", "n|tokens?|weight", ".*(count|freq).*")
_CONTEXT = ("contexts?", "speakers?|(speech )?rate|condition")
_RATING = ("ratings?", ".*(rating|judge?ment|likert|acceptability).*", "scores?|responses?|values?|mean")
# Words with spaces between them, which are too long to be segments.
_PROSE = re.compile(r"[A-Za-z]{4}:? | [A-Za-z]{4}")


def parse_lexicon(upload: Upload) -> Lexicon:
    header, body = _split_header(upload, _COUNT)
    if header:
        count, context = _find(header, _COUNT), _find(header, _CONTEXT)
        form = _form_column(header, count, context)
        if count is None and form + 1 not in (context, body.width) and is_number(body.text(0, form + 1)):
            raise InputError(
                f"The column {quoted(header[form + 1])} holds numbers. If they are counts, call it 'count'. "
                "If not, remove it."
            )
        _report_columns(upload, header, form=form, count=count, context=context)
    elif body.width > 1 and _script(upload, body.row(0)) != "plain" and not any(map(is_number, body.row(0))):
        return _pooled(upload, _spell(upload, body, many=True), None, [])
    elif body.width > 2:
        extra = body.columns(slice(2, None))
        raise extra.refusal(
            extra.filled,
            "a lexicon without a header has a form and a count, and no more. Put spaces between a form's "
            "segments, or add a header that names the columns: form, count, context.",
        )
    else:
        form, count, context = 0, 1 if body.width == 2 else None, None
    counts = None if count is None else _numbers(upload, body.columns([form, count]), "count")
    if count is not None and counts is not None and (counts < 0).any():
        raise body.columns([count]).refusal(counts < 0, "a count can't be negative.")
    forms = _spell(upload, body.columns([form]), many=count is None and context is None)
    if count is None and not upload.options.format and all(is_number(form.split()[-1]) for form in forms):
        raise body.refusal(
            body.filled,
            "every form ends in a number. If these are counts, put a tab or a comma before each. "
            "If they are segments, such as tones, state format=plain.",
        )
    contexts = [] if context is None else body.columns([context]).names("the context")
    return _pooled(upload, forms, counts, contexts)


def parse_ratings(upload: Upload) -> Ratings:
    header, body = _split_header(upload, _RATING)
    rating = _find(header, _RATING)
    form = _form_column(header, rating) if header else 0
    rating = form + 1 if rating is None else rating
    if rating >= body.width:
        raise InputError("The file has no ratings. Each row needs a form and, in the next column, a number.")
    if header:
        _report_columns(upload, header, form=form, rating=rating)
    values = _numbers(upload, body.columns([form, rating]), "rating")
    forms, rows = group(_spell(upload, body.columns([form]), many=False))
    upload.understood["responses"] = len(rows)
    return Ratings(forms, np.bincount(rows, values) / np.bincount(rows))


def _split_header(upload: Upload, number: Sequence[str]) -> tuple[list[str], Sheet]:
    """The header, which is empty if there is none, and the rows below it."""
    sheet = upload.sheet
    matches = []
    for row in range(min(len(sheet), MAX_TITLE_ROWS + 1)):
        cells = [cell for cell in sheet.row(row) if cell]
        if len(cells) > 1 and any(map(is_number, cells)):
            break
        # A lone 'word' or 'root' further down a list is one of its forms.
        alone = sheet.width == 1 and (row == 0 or _follows_gap(sheet, row))
        patterns = (*_FORM, *number) if len(cells) > 1 else _FORM if alone else ()
        words = {label(cell) for cell in cells if len(cell) > 1}
        matches.append(sum(any(re.fullmatch(pattern, word) for word in words) for pattern in patterns))
    top = matches.index(max(matches)) if any(matches) else _title_rows(upload)
    table = upload.from_row(top).without_empty_columns()
    if not any(matches):
        return [], table
    if len(table) == 1:
        raise InputError("The file has a header and no forms.")
    return table.row(0), table[1:]


def _title_rows(upload: Upload) -> int:
    """Without a header, only a blank row sets a title apart, and only if it doesn't look like the forms."""
    sheet = upload.sheet
    top = next((row for row in range(1, min(len(sheet), MAX_TITLE_ROWS + 1)) if _follows_gap(sheet, row)), 0)
    if sheet.width > 1:
        return top if not sheet[:top].filled[:, 1:].any() and is_number(sheet.text(top, 1)) else 0
    prose = [bool(_PROSE.search(sheet.text(row, 0))) for row in range(min(len(sheet), top + 20))]
    return top if all(prose[:top]) and not any(prose[top:]) and upload.options.format != "buckwalter" else 0


def _follows_gap(sheet: Sheet, row: int) -> bool:
    return bool(sheet.row_numbers[row] > sheet.row_numbers[row - 1] + 1)


def _find(header: list[str], patterns: Sequence[str]) -> int | None:
    for pattern in patterns:
        found = [column for column, cell in enumerate(header) if re.fullmatch(pattern, label(cell))]
        if len(found) > 1:
            first, second = (quoted(header[column]) for column in found[:2])
            wanted = patterns[0].removesuffix("s?")
            raise InputError(f"Both {first} and {second} could be the {wanted}. Call just one '{wanted}'.")
        if found:
            return found[0]
    return None


def _form_column(header: list[str], *taken: int | None) -> int:
    form = _find(header, _FORM)
    free = [column for column in range(len(header)) if column not in taken and header[column]]
    if form is None and len(free) == 1:
        return free[0]
    if form is None or form in taken:
        raise InputError("The header doesn't say which column holds the forms. Call it 'form'.")
    return form


def _report_columns(upload: Upload, header: list[str], **roles: int | None) -> None:
    upload.understood["columns"] = {role: header[at] for role, at in roles.items() if at is not None}
    upload.skip_columns(header, roles.values())


def _numbers(upload: Upload, pairs: Sheet, what: str) -> Floats:
    """The number beside each form."""
    cells = pairs.columns([1])
    header = f"A header calls the columns 'form' and '{what}', and a title needs one below it."
    advice = f"Correct it, or remove the row. {header}"
    if not cells.codes.all():
        raise cells.refusal(~cells.filled, f"the {what} is missing. {advice}")
    values = read_numbers(upload, cells, counts=what == "count", advice=advice)[:, 0]
    check_no_total(pairs, values)
    return values


def _script(upload: Upload, cells: list[str]) -> str:
    return upload.options.format or ("arabic" if ARABIC_LETTER.search("".join(cells)) else "plain")


def _spell(upload: Upload, cells: Sheet, *, many: bool) -> list[str]:
    """The forms in these cells, with single spaces. With `many`, a row may hold several Arabic roots."""
    distinct = [cells.texts[code] for code in cells.used() if code]
    script = upload.understood["format"] = _script(upload, distinct)
    if script == "plain":
        written = cells.names("the form")
        long = (form for form in distinct if len(form) > 2 * MAX_FORM_SEGMENTS)
        if endless := next((form for form in long if len(form.split()) > MAX_FORM_SEGMENTS), ""):
            raise cells.refusal(endless, f"over {MAX_FORM_SEGMENTS} segments. Put one form on a line.")
        joined = "|".join(distinct)
        regular = "  " not in joined and joined.isprintable()
        return written if regular else [" ".join(form.split()) for form in written]
    written = [cells.texts[code] for code in cells.codes[cells.filled]] if many else cells.names("the form")
    check_size(sum(len(text.split()) + text.count("،") for text in written), MAX_ROWS, "words")
    roots = {}
    for text in dict.fromkeys(written):
        try:
            roots[text] = transcribe(text, script)
        except InputError as error:
            raise cells.refusal(text, str(error)) from None
        if len(roots[text]) > 1 and not many:
            raise cells.refusal(text, f"{quoted(text)} is several roots. Give each a row of its own.")
    return [root for text in written for root in roots[text]]


def _pooled(upload: Upload, forms: list[str], counts: Floats | None, contexts: list[str]) -> Lexicon:
    rows: Ints
    if contexts:
        pairs, rows = group(list(zip(forms, contexts, strict=True)))
        distinct, settings = (tuple(column) for column in zip(*pairs, strict=True))
    else:
        (distinct, rows), settings = group(forms), ()
    totals = np.bincount(rows, counts).astype(float)
    if totals.all():
        return Lexicon(distinct, totals, settings)
    # Models that count types would take a form with a count of 0 as attested.
    kept = np.flatnonzero(totals).tolist()
    if not kept:
        raise InputError("Every count is 0, so the lexicon is empty.")
    first = quoted(distinct[int(totals.argmin())])
    upload.notes.append(
        f"Forms with a count of 0 were left out: {len(totals) - len(kept):,}, such as {first}."
    )
    return Lexicon(
        tuple(distinct[i] for i in kept), totals[kept], tuple(settings[i] for i in kept if settings)
    )
