from contextlib import closing

from server.lab import Lab
from tests.service.conftest import Api
from workers.config import LabConfig


def test_a_decomposition_outlives_the_job_that_it_explains(tmp_path):
    lab = Lab(LabConfig(home=tmp_path, database_url=None, broker_url=None))
    with closing(lab.database):
        lab.prepare()
        api = Api(lab, (tmp_path / "token").read_text().strip())

        def run(kind, **params):
            job = api.submit(kind, params=params)
            api.work()
            (trial,) = api.get("trials", job=job["id"])["items"]
            assert trial["state"] == "succeeded", trial
            return job["id"], trial["id"]

        job, source = run("syllabifier", lexicon="cvc-syllables")
        _, trial = run("decomposition", trial=source, input="f a m")
        tables = [f"trials/{trial}/tables/{name}" for name in api.get(f"trials/{trial}")["tables"]]
        before = [api.get(path) for path in tables]
        assert len(before[1]["items"]) == 9

        api("DELETE", f"jobs/{job}", 204)
        assert [api.get(path) for path in tables] == before
        assert str(source) in api.submit("decomposition", 422, params={"trial": source})
