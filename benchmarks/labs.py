"""Real servers for the benchmarks, on each back end."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.service.processes import Postgres, Redis, Server, until

BACK_ENDS = ("SQLite", "PostgreSQL")


@contextmanager
def running_lab(back_end: str = "SQLite", workers: int = 2) -> Iterator[Server]:
    with ExitStack() as stack:
        folder, variables = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if back_end == "PostgreSQL":
            variables["OCPLAB_DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
            variables["OCPLAB_BROKER_URL"] = stack.enter_context(Redis(folder)).url
        server = stack.enter_context(Server(folder / "home", "--workers", workers, **variables))
        with server.client() as client:
            until(lambda: client.connection.get("health").workers == workers)
        yield server
