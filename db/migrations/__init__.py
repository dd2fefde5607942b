"""Bringing a database of any earlier release up to today's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from db.database import Database, is_sqlite
from db.errors import StorageError

_FOLDER = Path(__file__).parent
_LOCK = 0x0C91AB

HEAD = max(path.name[:4] for path in _FOLDER.glob("versions/[0-9]*.py"))
"""Revisions are numbered in their files' names, so that a start with nothing to do needn't load Alembic."""


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == HEAD


def upgrade(database: Database) -> None:
    """Apply the migrations that are missing, in one transaction, however many processes start together."""
    with database.reading() as connection:
        if is_current(connection):
            return
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    with database.writing() as connection:
        if not is_sqlite(connection):
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise StorageError(f"A later ocplab wrote this database. Upgrade ocplab. ({error})") from error
