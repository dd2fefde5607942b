"""Feature charts, and classes of segments."""

import re
from statistics import fmean

import numpy as np

from ocp_models.arrays import Ints
from ocp_models.data.classes import Classes
from ocp_models.data.inventory import Inventory
from ocp_models.errors import InputError
from ocp_models.formats.limits import MAX_CLASSES, MAX_FEATURES, MAX_SEGMENTS, check_size
from ocp_models.formats.sheet import CONVERTED, Sheet, label, quoted
from ocp_models.formats.upload import Upload

_VALUES = {"": 0, "0": 0, "+": 1, "1": 1, "+1": 1, "-": -1, "-1": -1}
_DASHES = str.maketrans("−–—‐‑", "-----")
_FEATURE_NAME = re.compile(
    "syl|cons|son|cont|approx|nas|voi|lab|cor|ant|dor|lat|strid|distr|high|low|back|front|round|tense|atr|long"
)
_CLASS_LABEL = re.compile("(natural |place )?class( name)?|name")
_SEGMENTS_LABEL = re.compile("seg(ment)?s?|phon(em)?es?|sounds?|symbols?|members?|consonants|ipa")


def parse_features(upload: Upload) -> Inventory:
    table = upload.below_title(max(2, upload.sheet.width // 2 + 1))
    if table.width < 2 or len(table) < 2:
        raise InputError(
            "A feature chart needs a header of feature names, then a row for each segment, "
            "with tabs, commas or semicolons between the cells."
        )
    corner = label(table.text(0, 0))
    if corner and not table.codes[0, -1] and table.codes[0, :-1].all() and not _SEGMENTS_LABEL.match(corner):
        # R's write.table leaves out the corner cell.
        table.codes[0] = np.roll(table.codes[0], 1)
        upload.notes.append(
            "The header is one cell short, so its names were taken to start in the second column."
        )
    labels, rest = table[1:].columns([0]), table.columns(slice(1, None)).named_columns()
    header = rest[:1]
    if all(_value(cell) is not None for cell in header.row(0)):
        raise header.refusal(header.filled, "the header is missing. Add a row that names the features.")
    layout = upload.options.format or _layout(labels.names("the name"), header.names("the name"), corner)
    upload.understood["format"] = layout
    segment_cells, feature_cells = (labels, header) if layout == "rows" else (header, labels)
    check_size(segment_cells.codes.size, MAX_SEGMENTS, "segments")
    check_size(feature_cells.codes.size, MAX_FEATURES, "features")
    values = _values(rest[1:])
    segments = segment_cells.distinct_names("the segment")
    if spaced := next((segment for segment in segments if len(segment.split()) > 1), ""):
        raise segment_cells.refusal(
            spaced, f"the segment {quoted(spaced)} holds a space, which in a form separates segments."
        )
    if not (specified := rest[1:].filled.any(axis=int(layout == "rows"))).all():
        raise segment_cells.refusal(
            empty := segments[specified.argmin()],
            f"{quoted(empty)} has no feature values. Remove it, or write 0 if it is a segment without any.",
        )
    features = feature_cells.distinct_names("the feature")
    return Inventory(segments, features, np.ascontiguousarray(values if layout == "rows" else values.T))


def _layout(down: list[str], across: list[str], corner: str) -> str:
    """Whether the segments are the rows or the columns. Features have familiar names, or long ones."""
    familiar = [fmean(bool(_FEATURE_NAME.match(label(name))) for name in names) for names in (down, across)]
    if familiar[0] != familiar[1]:
        return "columns" if familiar[0] > familiar[1] else "rows"
    if _SEGMENTS_LABEL.match(corner):
        return "rows"
    longer = fmean(map(len, down)) >= 3 > fmean(map(len, across))
    return "columns" if longer or corner.startswith("feature") else "rows"


def _value(text: str) -> int | None:
    # Excel users type '+ to keep a sign from starting a formula.
    return _VALUES.get(text.removeprefix("'").translate(_DASHES))


def _values(cells: Sheet) -> Ints:
    values = np.zeros(len(cells.texts), np.int8)
    used = {cells.texts[code]: code for code in cells.used()}
    for text, code in used.items():
        if (value := _value(text)) is None:
            if text.startswith(CONVERTED):
                raise cells.converted(text)
            raise cells.refusal(
                text, f"{quoted(text)} is not a feature value. Write +, -, or 0 for unspecified."
            )
        values[code] = value
    if "1" in used and "0" in used and values.min() == 0:
        raise cells.refusal(
            "0", "in a chart of 1s and 0s, 0 could be minus or unspecified. Write +, - and 0."
        )
    return np.asarray(values[cells.codes])


def parse_classes(upload: Upload) -> Classes:
    table = upload.below_title(2)
    if table.width < 2:
        raise InputError("Each row needs a class's name, then a tab, comma or semicolon, then its segments.")
    table = _without_header(upload, table)
    if not len(table):
        raise InputError("The file has a header and no classes.")
    check_size(len(table), 20 * MAX_CLASSES, "rows")
    cells = table.columns(slice(1, None))
    members: dict[str, dict[str, None]] = {}
    for row, name in enumerate(table.columns([0]).names("the class's name")):
        listed = " ".join(cells[row : row + 1].columns(cells.codes[row] != 0).names("a segment"))
        if listed[:1] + listed[-1:] in ("[]", "{}"):
            listed = listed[1:-1]
        if not (segments := listed.replace(",", " ").split()):
            raise InputError(
                f"Row {table.row_numbers[row]}, column 2: the class {quoted(name)} has no segments."
            )
        members.setdefault(name, {}).update(dict.fromkeys(segments))
        check_size(len(members), MAX_CLASSES, "classes")
        check_size(len(members[name]), MAX_SEGMENTS, "segments in one class")
    upload.understood["format"] = "plain"
    return Classes({name: tuple(segments) for name, segments in members.items()})


def _without_header(upload: Upload, table: Sheet) -> Sheet:
    """The column of names, then those of segments. Under a header, other named columns are comments."""
    words = [label(cell) for cell in table.row(0)]
    first = next((at for at, word in enumerate(words) if _SEGMENTS_LABEL.fullmatch(word)), None)
    name = next((at for at, word in enumerate(words) if _CLASS_LABEL.fullmatch(word)), None)
    if name is None and not first:
        return table
    name = name or 0
    segments = [at for at, word in enumerate(words) if at != name and (first in (None, at) or not word)]
    upload.skip_columns(table.row(0), [name, *segments])
    return table[1:].columns([name, *segments])
