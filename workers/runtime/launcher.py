"""Starting a Celery worker, starting it again when it ends, and leaving none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Self

from sqlalchemy.exc import DBAPIError

from db import claims, roster
from db.database import Database
from workers.config import LabConfig

# Each process has a core to itself, and threads would make sums depend on the machine's size.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# In a container the only user may be root, which Celery objects to for the sake of pickles. We send none.
_NO_WARNINGS = {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker with superuser"}
_log = logging.getLogger(__name__)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Launcher:
    """A context in which a worker runs. No two live launchers may have the same `name`."""

    def __init__(self, config: LabConfig, database: Database, name: str, processes: int) -> None:
        self._config, self._database, self._name, self._processes = config, database, name, processes
        self._ending = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> Self:
        self._recover(crashed=True)
        self._supervisor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        self._supervisor.join()

    def _supervise(self) -> None:
        # -P keeps the current folder off the path, where a user's own analysis.py would shadow ours.
        command = [sys.executable, "-P", "-m", "workers.runtime.process", self._name, str(self._processes)]
        environment = self._config.environment() | _ONE_THREAD | _NO_WARNINGS
        while not self._ending.is_set():
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=sys.stderr, env=environment, start_new_session=True
            ) as worker:
                while worker.poll() is None and not self._ending.wait(0.2):
                    pass
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(worker.pid, signal.SIGKILL)
            self._recover(crashed=not self._ending.is_set())
            if not self._ending.wait(1):
                _log.warning("The worker ended with status %s. Starting another.", worker.returncode)

    def _recover(self, *, crashed: bool) -> None:
        # If the database is away, the leases will lapse instead.
        with suppress(DBAPIError), self._database.writing() as connection:
            claims.recover_from(connection, self._name, crashed=crashed)
            roster.strike_off(connection, self._name)
