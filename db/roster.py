"""Which worker processes are alive."""

from sqlalchemy import Connection, Select, delete, func, select

from db.database import clock, upsert
from db.models import Worker

ALIVE_SECONDS = 10


def report_alive(connection: Connection, name: str) -> bool:
    """Whether the worker counted as alive until now."""
    was_alive = connection.scalar(_alive(connection).where(Worker.name == name))
    seen = {"seen": clock(connection)}
    row = upsert(connection, Worker).values(name=name, **seen)
    connection.execute(row.on_conflict_do_update(index_elements=[Worker.name], set_=seen))
    return bool(was_alive)


def strike_off(connection: Connection, launcher: str) -> None:
    """Forget a launcher's workers, and any that have been silent for a day."""
    theirs = Worker.name.startswith(f"{launcher}/", autoescape=True)
    connection.execute(delete(Worker).where(theirs | (Worker.seen < clock(connection) - 86400)))


def count_alive(connection: Connection, prefix: str = "") -> int:
    return connection.scalar(_alive(connection).where(Worker.name.startswith(prefix, autoescape=True))) or 0


def _alive(connection: Connection) -> Select[int]:
    return select(func.count()).where(Worker.seen > clock(connection) - ALIVE_SECONDS)
