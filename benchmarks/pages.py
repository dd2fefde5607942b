"""How long the web app's pages and figures take, on 4,399 tableaux and on 74 constraints."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from analysis.figures.catalogue import plots_of
from analysis.figures.drawing import render
from benchmarks.timing import Figure, cpu_seconds, reference_data
from db import members
from db.datasets import File
from server.app import create_app
from server.lab import Lab
from server.operations import datasets, jobs, trials
from workers.config import LabConfig
from workers.examples import ARABIC
from workers.request import JobRequest
from workers.runtime.runner import Runner

TABLEAUX = {"4,399 tableaux": "uyghur_corpus_large.csv", "74 constraints": "finnish_harmony_large.txt"}


def measure() -> Iterator[Figure]:
    folder = reference_data() / "tableaux"
    with tempfile.TemporaryDirectory() as home:
        lab = Lab(LabConfig(home=Path(home), database_url=None, broker_url=None))
        with closing(lab.database):
            lab.prepare()
            _fill(lab, folder)
            yield from _pages(lab)
            yield from _figures(lab)


def _fill(lab: Lab, folder: Path) -> None:
    """Trials 1 and 2 are grammars of the tableaux, and trial 3 is a network."""
    with lab.database.reading() as connection:
        (admin,) = members.everyone(connection)
    for name in TABLEAUX.values():
        datasets.upload(lab, admin, {"kind": "tableaux"}, {"file": File(name, (folder / name).read_bytes())})
        jobs.submit(lab, admin, JobRequest(kind="maxent", params={"tableaux": name, "sigma": 10}))
    jobs.submit(lab, admin, JobRequest(kind="network", params=ARABIC))
    Runner(lab.config, lab.database, "benchmark/1").drain()


def _pages(lab: Lab) -> Iterator[Figure]:
    http = create_app(lab).test_client()
    http.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {(lab.config.home / 'token').read_text().strip()}"

    def fetch(address: str) -> str:
        reply = http.get(address)
        assert reply.status_code == 200, address
        return reply.text

    addresses = {"the list of trials": "/trials", "a network's form": "/jobs/new/network"}
    for trial, (title, name) in enumerate(TABLEAUX.items(), 1):
        addresses[f"a dataset of {title}"] = f"/datasets/{name}"
        addresses[f"a grammar of {title}"] = f"/trials/{trial}"
    addresses["17,596 predictions, sorted"] = "/trials/1?table=predictions&sort=-predicted&page=300"
    addresses["a network, with a form scored"] = "/trials/3?form=k+t+b"
    for title, address in addresses.items():
        first = cpu_seconds(partial(fetch, address), 1)
        remark = f"{1000 * first:.0f} ms the first time; {len(fetch(address)) // 1000} kB"
        yield Figure(f"Page: {title}", 1000 * cpu_seconds(partial(fetch, address)), "ms", remark=remark)
    image = re.findall(r'src="(/trials/3/figures/[^"]+)"', fetch("/trials/3"))[0]
    yield Figure("A figure that was drawn before", 1000 * cpu_seconds(partial(fetch, image)), "ms")


def _figures(lab: Lab) -> Iterator[Figure]:
    for number, title in enumerate([*TABLEAUX, "a network"], 1):
        trial = trials.find(lab, number)
        tables = {name: trial.table(name) for name in trial.tables}
        times = {plot.name: cpu_seconds(partial(render, tables, plot.name), 2) for plot in plots_of(tables)}
        slowest = max(times, key=times.__getitem__)
        yield Figure(f"Drawing the slowest figure of {title}", 1000 * times[slowest], "ms", remark=slowest)
