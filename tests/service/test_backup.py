from contextlib import ExitStack

from db import members
from db.backup import back_up
from tests.service.conftest import start_lab
from tests.service.processes import until


def contents(client):
    trials = client.connection.collect("trials", job=1)["items"]
    tables = [client.connection.get(f"trials/{trial['id']}/tables/rows") for trial in trials]
    searched = client.connection.get("trials", job=1, where="metrics.y>1", order="-metrics.draw")
    return (
        trials,
        tables,
        searched,
        client.job(1),
        client.connection.get("datasets"),
        client.file(1, "model.npz"),
    )


def test_a_live_lab_moves_from_sqlite_to_postgresql_and_back(tmp_path, postgres):
    (words := tmp_path / "words.txt").write_text("k t b\n")
    (tmp_path / "new").mkdir()
    with ExitStack() as stack:
        old = start_lab(stack, tmp_path / "old")
        token = old.ocplab("user", "add", "second").stdout.strip()
        client = stack.enter_context(old.client(token))
        client.run("probe", {"lexicon": words, "text": "ʃ"}, sweep={"x": [0, 1]}, trials=3, tags=["t"])
        running = client.submit("probe", {"seconds": 3}, trials=2)
        until(lambda: client.job(running).state == "running")
        assert old.ocplab("backup", backup := tmp_path / "lab.backup").returncode == 0
        assert backup.stat().st_mode & 0o777 == 0o600
        assert "never overwrites" in old.ocplab("backup", backup).stderr
        expected = contents(client)

        new = start_lab(stack, tmp_path / "new", postgres)
        assert "Nothing was changed" in new.ocplab("restore", words).stderr
        assert new.ocplab("restore", backup).returncode == 0
        moved = stack.enter_context(new.client(token))
        assert contents(moved) == expected
        assert moved.wait(running, progress=False, timeout=60).counts["succeeded"] == 2
        assert moved.run("probe").id == 3
        assert stack.enter_context(new.client()).connection.get("me").admin

        assert new.ocplab("backup", second := tmp_path / "second.backup").returncode == 0
        assert "--replace" in old.ocplab("restore", second).stderr
        assert old.ocplab("restore", second, "--replace").returncode == 0
        assert contents(client) == expected
        assert client.job(3).state == "succeeded"


def test_a_restore_revives_no_revoked_token(api, tmp_path):
    revoked, replaced = api.member("gone"), api.member("careless")
    back_up(api.lab.database, tmp_path / "backup")
    with api.lab.database.writing() as connection:
        members.revoke(connection, "gone")
        members.revoke(connection, "careless")
    renewed = api.member("careless")
    api.lab.restore(tmp_path / "backup", replace=True, keep_token="")
    for token in (revoked, replaced):
        api("GET", "me", 401, token)
    assert [api("GET", "me", token=token)["name"] for token in (renewed, api.token)] == ["careless", "admin"]
