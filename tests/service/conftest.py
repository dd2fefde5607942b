from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

import workers.kinds
from db import members
from db.database import Database
from db.migrations import upgrade
from server.app import create_app
from server.lab import Lab
from tests.service.processes import Postgres, Redis, Server
from workers.config import LabConfig
from workers.registry import kind_names
from workers.runtime.runner import Runner

SCRATCH = Path(__file__).with_name("scratch")


@pytest.fixture(scope="session")
def postgres():
    with Postgres("-c", "fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """None stands for the embedded database."""
    if request.param == "sqlite":
        yield None
        return
    postgres = request.getfixturevalue("postgres")
    yield (url := postgres.new_database())
    # Its hundreds of files are quick to delete only until they have reached the disk.
    postgres.tell(f"DROP DATABASE {Path(url).name} WITH (FORCE)")


@pytest.fixture
def database(database_url, tmp_path):
    with closing(Database(database_url or f"sqlite:///{tmp_path / 'test.db'}")) as opened:
        upgrade(opened)
        yield opened


class Api:
    """The app in this process, as one member sees it. `work` runs the queued trials."""

    def __init__(self, lab, token):
        self.lab, self.app = lab, create_app(lab)
        self.http, self.token = self.app.test_client(), token

    def member(self, name, admin=False):
        with self.lab.database.writing() as connection:
            return members.add(connection, name, admin=admin)

    def __call__(self, method, path, status=200, token=None, headers=(), **options):
        headers = {"Authorization": f"Bearer {token or self.token}", **dict(headers)}
        reply = self.http.open(f"/api/v1/{path}", method=method, headers=headers, buffered=True, **options)
        assert reply.status_code == status, reply.text
        if status >= 400:
            assert reply.mimetype == "application/problem+json"
            return reply.json["detail"]
        return reply.json if reply.is_json else reply.data

    def get(self, path, status=200, **query):
        return self("GET", path, status, query_string=query)

    def submit(self, kind="probe", status=202, token=None, headers=(), **job):
        return self("POST", "jobs", status, token, headers, json={"kind": kind, **job})

    def work(self):
        Runner(self.lab.config, self.lab.database, "test/1").drain()


@contextmanager
def knowing_probe():
    """This process has the kind `probe` meanwhile."""
    with patch.object(workers.kinds, "__path__", [*workers.kinds.__path__, str(SCRATCH / "kinds")]):
        kind_names.cache_clear()
        yield
    kind_names.cache_clear()


@pytest.fixture
def api(database_url, tmp_path):
    lab = Lab(LabConfig(home=tmp_path, database_url=database_url, broker_url=None))
    with knowing_probe(), closing(lab.database):
        lab.prepare()
        yield Api(lab, (tmp_path / "token").read_text().strip())


def start_lab(stack, folder, postgres=None, *arguments, **variables):
    """A real server that knows the kind `probe`: embedded, or on PostgreSQL and Redis."""
    redis = postgres and stack.enter_context(Redis(folder))
    if postgres:
        variables |= {"OCPLAB_DATABASE_URL": postgres.new_database(), "OCPLAB_BROKER_URL": redis.url}
    server = Server(folder / "home", "--workers", 2, *arguments, PYTHONPATH=SCRATCH, **variables)
    server.redis, server.postgres = redis, postgres
    return stack.enter_context(server)


@pytest.fixture(scope="module", params=["embedded", "lab"])
def live(request, tmp_path_factory):
    with ExitStack() as stack:
        postgres = request.getfixturevalue("postgres") if request.param == "lab" else None
        folder = tmp_path_factory.mktemp("live")
        yield start_lab(stack, folder, postgres, OCPLAB_LEASE_SECONDS=3, OCPLAB_TRIAL_SECONDS=60)
