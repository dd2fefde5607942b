"""The one path from a file's bytes to text or rows, which every reader starts from."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, repeat
from typing import Any

import chardet

from ocp_models.errors import InputError
from ocp_models.formats.limits import MAX_BYTES, MAX_CELLS, MAX_ROWS, check_size
from ocp_models.formats.sheet import Sheet, quoted
from ocp_models.formats.workbook import is_workbook, read_workbook
from ocp_models.settings.reading import ReadOptions

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1256")
_ESCAPE_CODECS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
_DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "none": "\0"}
_DELIMITED_LINE = re.compile(r"^[^\t,;\n]*+[\t,;].*", re.MULTILINE)
MAX_TITLE_ROWS = 20
_NOT_TEXT = "The file is neither text nor a workbook. Save it as UTF-8 or .xlsx, or state its encoding."


class Upload:
    """A file being read. `understood` and `notes` gather what was decided on the way, for its summary."""

    def __init__(self, data: bytes, options: ReadOptions) -> None:
        check_size(len(data), MAX_BYTES, "bytes")
        self.data = data
        self.options = options
        self.is_workbook = is_workbook(data)
        self.understood: dict[str, Any] = {"format": options.format, "encoding": None}
        self.notes: list[str] = []

    @cached_property
    def text(self) -> str:
        """The decoded file, with LF line ends."""
        found = self.options.encoding or chardet.detect(
            self.data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES, compat_names=False
        ).get("encoding")
        if found is None:
            raise InputError(_NOT_TEXT)
        try:
            encoding = codecs.lookup(found).name
            if encoding in _ESCAPE_CODECS:
                raise LookupError
            text = self.data.decode(encoding)
        except UnicodeDecodeError as error:
            raise InputError(
                f"The file isn't {found} text at byte {error.start + 1:,}. State its encoding."
            ) from None
        except (LookupError, ValueError):
            raise InputError(f"The encoding {found!r} is unknown. Try utf-8, utf-16 or cp1252.") from None
        if "\0" in text:
            raise InputError(_NOT_TEXT)
        self.understood["encoding"] = "utf-8" if self.data.isascii() and encoding == "cp1252" else encoding
        text = text.removeprefix("\ufeff").removesuffix("\x1a")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @cached_property
    def sheet(self) -> Sheet:
        """The file's cells. There is at least one."""
        if self.is_workbook:
            workbook = read_workbook(self.data, self.options.sheet)
            self.understood["sheet"] = workbook.name
            if workbook.others and not self.options.sheet:
                others = ", ".join(map(quoted, workbook.others[:10]))
                self.notes.append(f"Only the sheet {quoted(workbook.name)} was read, not {others}.")
            sheet = Sheet.from_rows(workbook.rows)
        else:
            check_size(self.text.count("\n"), MAX_ROWS, "rows")
            text = re.sub(r"\Asep=[\t,;]\n", "\n", self.text)  # A line that only Excel needs.
            delimiter = self.understood["delimiter"] = self.options.delimiter or _delimiter(text)
            sheet = _split(text, _DELIMITERS[delimiter])
        if not len(sheet):
            raise InputError("The file is empty.")
        return sheet

    def from_row(self, row: int) -> Sheet:
        """The sheet without the title above this row."""
        for skipped in range(row):
            self.skip_title(int(self.sheet.row_numbers[skipped]), " ".join(self.sheet.row(skipped)))
        return self.sheet[row:].trimmed()

    def below_title(self, columns: int) -> Sheet:
        """The sheet from the first row that reaches this many columns, if one near the top does."""
        return self.from_row(
            int(self.sheet[: MAX_TITLE_ROWS + 1].filled[:, columns - 1 :].any(axis=1).argmax())
        )

    def skip_columns(self, header: list[str], used: Iterable[int | None]) -> None:
        kept = set(used)
        if unused := [quoted(name) for column, name in enumerate(header) if column not in kept]:
            self.notes.append(f"These columns weren't used: {', '.join(unused[:20])}.")

    def skip_title(self, row_number: int, title: str) -> None:
        self.notes.append(f"Row {row_number} ({quoted(title.strip())}) was taken as a title.")


def _delimiter(text: str) -> str:
    present = [name for name in ("tab", "semicolon", "comma") if _DELIMITERS[name] in text]
    if len(present) < 2:
        return present[0] if present else "none"
    lines = [found[0][:400] for found in islice(_DELIMITED_LINE.finditer(text), 20)]
    # Names and numbers hold commas, at times so evenly as to mislead the detector, but never tabs.
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "tab"
    import clevercsv  # It is slow to load, and few files need it.

    dialect = clevercsv.Detector().detect(
        "\n".join(lines), delimiters=[_DELIMITERS[name] for name in present]
    )
    if found := next((name for name in present if dialect and dialect.delimiter == _DELIMITERS[name]), ""):
        return found
    raise InputError(f"It isn't clear what separates the cells. State delimiter={' or '.join(present)}.")


def _split(text: str, delimiter: str) -> Sheet:
    """A spreadsheet quotes cells by the rules of CSV. In a file that breaks them, `"` marks stress."""
    check_size(text.count(delimiter), MAX_CELLS, "cells")
    if '"' in text:
        try:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
            return Sheet.from_rows(_unmerged(row, delimiter) for row in reader)
        except csv.Error:
            _check_no_quoted_delimiter(text, delimiter)
    return Sheet.from_rows(map(str.split, text.split("\n"), repeat(delimiter)))


def _unmerged(row: list[str], delimiter: str) -> list[str]:
    """Two stress marks can pair up as if they were quotes, and swallow the cells or rows between them."""
    joined = "".join(row)
    if "\t" in joined and delimiter == "\t":
        raise csv.Error
    if "\n" in joined and (len(row) == 1 or any("\n" in cell and delimiter in cell for cell in row)):
        raise csv.Error
    return row


def _check_no_quoted_delimiter(text: str, delimiter: str) -> None:
    cell = rf'(?<![^\n{delimiter}]) *+"[^"\n{delimiter}]*+{delimiter}[^"\n]*+" *+(?![^\n{delimiter}])'
    if delimiter in ",;" and (found := re.search(cell, text)):
        row = text.count("\n", 0, found.start()) + 1
        raise InputError(
            f"Row {row}: {quoted(found[0])} could be one cell or several, since another cell has an unpaired "
            'quote. Save the file with tabs, or write a cell such as "ka as """ka".'
        )
