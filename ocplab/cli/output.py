"""Printing for people and for programs. Users' text is never taken for markup or terminal codes."""

import json as json_module
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import click
import orjson

as_json = click.option("--json", is_flag=True, help="Print JSON, for a program to read.")

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def emit(value: object) -> None:
    click.echo(orjson.dumps(value, option=orjson.OPT_UTC_Z))


def printable(value: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def cell(value: object) -> str:
    if isinstance(value, str) and _TIME.fullmatch(value):
        value = datetime.fromisoformat(value)
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        whole = value.is_integer() and abs(value) < 1e15
        return f"{value:.0f}" if whole else f"{value:.2f}" if 100 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, list | dict):
        value = json_module.dumps(value, ensure_ascii=False)
    return "" if value is None else printable(value)


def say(text: str, style: str = "") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console()
    console.print(Text(printable(text), style), soft_wrap=not console.is_terminal)


def show_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], title: str = "") -> None:
    """Columns that are empty throughout are left out. A wide table runs on, rather than cut a number."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if title:
        click.echo()
        say(title, "bold")
    if not rows:
        return say("None.", "dim")
    cells = {name: [cell(row.get(name)) for row in rows] for name in columns}
    cells = {name: column for name, column in cells.items() if any(column)}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in cells:
        numeric = any(type(row.get(name)) in (int, float) for row in rows)
        table.add_column(
            Text(printable(name)), justify="right" if numeric else "left", max_width=60, overflow="fold"
        )
    for line in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, line))
    Console(width=10_000).print(table)


def show_pairs(values: Mapping[str, Any], title: str) -> None:
    if values:
        click.echo()
        say(title, "bold")
    width = max(map(len, values), default=0)
    for name, value in values.items():
        click.echo(f"  {printable(name):<{width}}  {cell(value) or '—'}")
