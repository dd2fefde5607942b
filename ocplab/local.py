"""Finding the server that this user runs on this machine."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from ocplab.errors import Conflict


def home() -> Path:
    return Path(os.environ.get("OCPLAB_HOME") or user_data_path("ocplab")).expanduser().absolute()


def local_token() -> str | None:
    with suppress(OSError):
        return (home() / "token").read_text().strip()
    return None


def local_url() -> str | None:
    """The address counts only while its server holds the lock. Later, anyone may have that port."""
    with suppress(OSError), (home() / "url").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read().strip() or None
    return None


@contextmanager
def sole_server() -> Iterator[Callable[[str], None]]:
    """Be the server of this home folder. The result announces the address once there is one."""
    with (home() / "url").open("a") as file:
        for _ in range(10):  # A client holds the lock for an instant when it looks for the server.
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        else:
            raise Conflict(f"A server is running for {home()} already, at {local_url() or 'no address yet'}.")
        file.truncate(0)
        yield lambda url: print(url, file=file, flush=True)
