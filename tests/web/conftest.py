from contextlib import closing

import pytest

from server.lab import Lab
from tests.web.visitor import Visitor
from workers.config import LabConfig


def _signed_in(home):
    lab = Lab(LabConfig(home=home, database_url=None, broker_url=None))
    with closing(lab.database):
        lab.prepare()
        yield Visitor(lab).sign_in((home / "token").read_text().strip())


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    """The tests of a module share one lab."""
    yield from _signed_in(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def newcomer(tmp_path):
    """The admin of a lab in which nothing has happened yet."""
    yield from _signed_in(tmp_path)
