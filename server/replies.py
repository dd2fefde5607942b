"""Replies in JSON, as sheets, and as files to save."""

import io
from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal

import orjson
from flask import Response, send_file
from flask.json.provider import JSONProvider

from db.datasets import File
from db.paging import POSITION, read_cursor, write_cursor
from ocp_models.report import Table
from server.sheets import Rows, as_csv, as_latex

Format = Literal["json", "csv", "excel", "latex"]


class StrictJSON(JSONProvider):
    """Refuses NaN when it reads, and writes null for any number that isn't finite."""

    def dumps(self, obj: Any, **_: Any) -> str:
        return orjson.dumps(obj, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return orjson.loads(s)


def table_page(table: Table, limit: int, cursor: str | None) -> dict[str, Any]:
    start = read_cursor(cursor, POSITION) if cursor else 0
    end = start + limit
    part = Table({name: column[start:end] for name, column in table.columns.items()})
    following = write_cursor(end) if end < len(table) else None
    return {
        "items": list(part.rows()),
        "next": following,
        "columns": list(table.columns),
        "total": len(table),
    }


def table_sheet(table: Table, form: Format, name: str) -> Response:
    return sheet(list(table.columns), zip(*table.lists().values(), strict=True), form, name)


def sheet(header: Sequence[str], rows: Rows, form: Format, name: str) -> Response:
    """`excel` is CSV with the byte-order mark without which Excel garbles IPA."""
    if form == "latex":
        reply, name = Response(as_latex(header, rows), mimetype="text/x-tex"), f"{name}.tex"
    else:
        mark = ["\ufeff"] if form == "excel" else []
        reply, name = Response(chain(mark, as_csv(header, rows)), mimetype="text/csv"), f"{name}.csv"
    reply.headers["Content-Disposition"] = download(File(name, b"")).headers["Content-Disposition"]
    return reply


def download(file: File, mimetype: str = "application/octet-stream") -> Response:
    name = "".join(letter if letter.isprintable() else "_" for letter in file.name)
    return send_file(io.BytesIO(file.content), mimetype, as_attachment=True, download_name=name)
