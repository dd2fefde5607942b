"""Real servers for tests and benchmarks, each on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from ocplab import Client

OCPLAB = str(Path(sys.executable).with_name("ocplab"))


def require(program):
    """The program's path. Without it the test is skipped, or in CI fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
    found = debian[-1] if debian else shutil.which(program)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return str(found)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=90, tolerate=()):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*tolerate):
            if value := condition():
                return value
        time.sleep(0.03)
    raise TimeoutError(f"Still false after {seconds} s: {condition}")


def environment(home, **variables):
    """This process's variables, with none that could point at someone's real lab."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("OCPLAB_")}
    return clean | {"OCPLAB_HOME": str(home)} | {name: str(value) for name, value in variables.items()}


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


class Process:
    """A context in which a command runs. Its output goes to `log`."""

    ending = signal.SIGTERM

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(part) for part in command], Path(log), options

    def start(self):
        with self.log.open("w") as output:
            self.process = subprocess.Popen(self.command, stdout=output, stderr=output, **self.options)
        try:
            until(lambda: self.process.poll() is not None or self.ready(), tolerate=[Exception])
            assert self.process.poll() is None, self.log.read_text()
        except BaseException:
            self.stop()
            raise
        return self

    def ready(self):
        return True

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=None):
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(how or self.ending)
        self.process.wait(60)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class Server(Process):
    """`ocplab serve`. Once started it has `url`, `token`, `link` and `client()`."""

    def __init__(self, home, *arguments, program=OCPLAB, cwd=None, **variables):
        self.home, self.env = Path(home), environment(home, **variables)
        self.home.mkdir(parents=True, exist_ok=True)
        command = [program, "serve", "--port", 0, *arguments]
        super().__init__(command, self.home / "server.log", env=self.env, cwd=cwd)

    def ready(self):
        self.link = self.log.read_text().split("works once: ")[1].split()[0]
        self.url = self.link.partition("/sign-in")[0]
        self.token = (self.home / "token").read_text().strip()
        return True

    def client(self, token=None):
        return Client(self.url, token or self.token)

    def cpu_seconds(self):
        """Of the server and its workers."""
        return sum(sum(p.cpu_times()[:4]) for p in [psutil.Process(self.process.pid), *self.descendants()])

    def ocplab(self, *arguments, **options):
        command = [OCPLAB, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=600, **options)


class Redis(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = [require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, Path(folder) / "redis.log", cwd=folder)

    def ready(self):
        return self.tell("PING")

    def tell(self, command):
        with redis.Redis.from_url(self.url) as connection:
            return connection.execute_command(command)


class Postgres(Process):
    ending = signal.SIGINT

    def __init__(self, *options):
        initdb, self.port, self.names = require("initdb"), free_port(), count()
        self.folder = Path(tempfile.mkdtemp(prefix="ocplab-postgres-"))
        # PostgreSQL refuses to run as root.
        account = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(self.folder, "nobody")
        data = self.folder / "data"
        setup = [initdb, "-D", data, "-U", "ocplab", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **account)
        command = [require("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", "", *options]
        super().__init__(command, self.folder / "log", **account)

    def url(self, database):
        return f"postgresql://ocplab@127.0.0.1:{self.port}/{database}"

    def ready(self):
        psycopg.connect(self.url("postgres")).close()
        return True

    def tell(self, command):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(command)

    def new_database(self):
        name = f"lab{next(self.names)}"
        self.tell(f"CREATE DATABASE {name}")
        return self.url(name)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
