"""The commands that keep running: `serve` and `worker`."""

import hashlib
import signal
import socket
import sys
import threading
from contextlib import ExitStack

import click

from ocplab.cli.hosting import answering, host_prefix, opened_lab, workers_running
from ocplab.errors import Refused
from ocplab.local import home, local_token, sole_server


def _stop_requested() -> threading.Event:
    event = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: event.set())
    return event


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one."
)
@click.option("--workers", type=click.IntRange(0), help="Worker processes.  [default: one for each core]")
@click.option("--link/--no-link", default=True, help="Print a link that signs the admin in, once.")
def serve(host: str, port: int, workers: int | None, link: bool) -> None:
    """Run the web app, the API and workers, until Ctrl-C."""
    stop = _stop_requested()
    with ExitStack() as stack:
        lab = stack.enter_context(opened_lab())
        announce = stack.enter_context(sole_server())
        lab.prepare()
        try:
            listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except OSError as error:
            raise Refused(
                f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port."
            ) from None
        # Under the same name as before, a restarted server takes back its trials without waiting for leases.
        stack.enter_context(workers_running(lab, workers, hashlib.sha256(bytes(home())).hexdigest()[:12]))
        url = stack.enter_context(answering(lab, listener))
        announce(url)
        click.echo(f"ocplab is at {url}, and its API is described at {url}/openapi/swagger")
        if link and (code := lab.sign_in_code(local_token() or "")):
            click.echo(f"Sign in with this link, which works once: {url}/sign-in/{code}")
        stop.wait()


@click.command()
@click.option("--processes", type=click.IntRange(1), help="[default: one for each core]")
@click.option(
    "--check", is_flag=True, help="Only say, by the exit status, whether this host has a live worker."
)
def worker(processes: int | None, check: bool) -> None:
    """Run trials for the lab at OCPLAB_DATABASE_URL and OCPLAB_BROKER_URL, until Ctrl-C."""
    stop = _stop_requested()
    with opened_lab() as lab:
        lab.check_schema()
        if check:
            sys.exit(0 if lab.live_workers(host_prefix()) else 1)
        with workers_running(lab, processes):
            click.echo("Waiting for trials.")
            stop.wait()


COMMANDS = [serve, worker]
