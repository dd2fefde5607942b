"""Opening a lab in this process, for good or for the length of a command."""

from __future__ import annotations

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from ocplab.client import Client
from ocplab.errors import Refused, Unavailable
from ocplab.local import home, local_token, local_url

if TYPE_CHECKING:
    from server.lab import Lab


@contextmanager
def opened_lab() -> Iterator[Lab]:
    """The lab that the environment describes. Its faults become errors that the command line prints."""
    from pydantic import ValidationError

    from db.database import UNAVAILABLE
    from db.errors import StorageError
    from server.lab import Lab
    from workers.config import LabConfig

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        config = LabConfig(home=home())
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise Refused(f"OCPLAB_{str(fault['loc'][0]).upper()}: {cause}.") from None
    try:
        lab = Lab(config)
        with closing(lab.database):
            yield lab
    except StorageError as error:
        raise Refused(str(error)) from None
    except UNAVAILABLE as error:
        raise Unavailable(f"The database can't be used: {error.orig}") from None


def host_prefix() -> str:
    """How the names of this host's workers begin."""
    return f"{socket.gethostname()}:"


@contextmanager
def workers_running(lab: Lab, processes: int | None, name: str | None = None) -> Iterator[None]:
    """`processes` is one for each core if it is None."""
    from workers.runtime.launcher import Launcher, usable_cores

    name = host_prefix() + (name or os.urandom(6).hex())
    with ExitStack() as stack:
        if processes != 0:
            stack.enter_context(Launcher(lab.config, lab.database, name, processes or usable_cores()))
        yield


@contextmanager
def answering(lab: Lab, listener: socket.socket) -> Iterator[str]:
    """Serve HTTP. The result is the address at which this machine reaches the server."""
    from server.serving import serving

    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with serving(lab, listener):
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def has_server() -> bool:
    return bool(os.environ.get("OCPLAB_URL") or local_url())


@contextmanager
def connected(*, workers: bool = False) -> Iterator[Client]:
    """A client of the configured or running server, or else of one that ends with this context."""
    with ExitStack() as stack:
        if has_server():
            yield stack.enter_context(Client())
            return
        lab = stack.enter_context(opened_lab())
        lab.prepare()
        stack.enter_context(workers_running(lab, None if workers else 0))
        url = stack.enter_context(answering(lab, socket.create_server(("127.0.0.1", 0))))
        yield stack.enter_context(Client(url, os.environ.get("OCPLAB_TOKEN") or local_token()))
