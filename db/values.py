"""The index that makes each parameter and metric searchable."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select

from db.database import insert_plain_rows, to_json, upsert
from db.models import Field, TrialValue


def field_ids(connection: Connection) -> dict[str, int]:
    return {row.name: row.id for row in connection.execute(select(Field.name, Field.id))}


def index_values(connection: Connection, group: str, trials: Mapping[int, Mapping[str, Any]]) -> None:
    """Index each trial's `params` or `metrics`. Booleans count as 0 and 1, and lists as their JSON text."""
    names = {name: f"{group}.{name}" for name in set().union(*trials.values())}
    known = field_ids(connection)
    if new := sorted(set(names.values()) - set(known)):
        connection.execute(upsert(connection, Field).on_conflict_do_nothing(), [{"name": n} for n in new])
        known = field_ids(connection)
    rows = [
        (trial_id, known[names[name]], *_number_and_text(value))
        for trial_id, values in trials.items()
        for name, value in values.items()
        if value is not None
    ]
    insert_plain_rows(connection, TrialValue, rows)


def _number_and_text(value: object) -> tuple[float | None, str | None]:
    if isinstance(value, int | float):
        return float(value), None
    return None, value if isinstance(value, str) else to_json(value)
