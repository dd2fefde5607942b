"""Searching generated trials over HTTP, beside MLflow. `SIZES=10000,100000,1000000` chooses how many."""

import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count, islice

from sqlalchemy import bindparam, select, update

from benchmarks.labs import BACK_ENDS, running_lab
from benchmarks.mlflow_peer import mlflow_with
from benchmarks.timing import Figure
from db import jobs
from db.database import Database
from db.jobs import NewTrial, Order
from db.models import Trial
from db.values import index_values

JOB_SIZE = 10_000


def generated() -> Iterator[tuple[dict, dict]]:
    """Trials with 10 parameters and 10 metrics."""
    rng = random.Random(1)
    for _ in count():
        params = {"hidden": rng.randint(1, 10)} | {f"p{i}": rng.randint(1, 100) for i in range(9)}
        yield params, {name: rng.random() for name in ["auc", *(f"m{i}" for i in range(9))]}


def add_job(database: Database, runs: list[tuple[dict, dict]]) -> None:
    with database.writing() as connection:
        planned = [NewTrial("network", params, {}, 1) for params, _ in runs]
        job = jobs.add(connection, Order("network", {}, {}, 1, 1, None, []), planned, owner_id=1)
        ids = connection.scalars(select(Trial.id).where(Trial.job_id == job).order_by(Trial.id))
        metrics = {trial: found for trial, (_, found) in zip(ids, runs, strict=True)}
        finished = update(Trial).where(Trial.id == bindparam("trial")).values(state="succeeded")
        connection.execute(finished, [{"trial": trial, "metrics": found} for trial, found in metrics.items()])
        index_values(connection, "metrics", metrics)


def median_ms(request: Callable[[], object], repeats: int = 15) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        request()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def mlflow_search() -> tuple[float, list[float], str]:
    # MLflow holds parameters as text, so the shared filter tests one for equality.
    body = {"experiment_ids": ["0"], "filter": "params.hidden = '5' and metrics.m0 > 0.5"}
    body |= {"order_by": ["metrics.auc DESC"], "max_results": 100}
    with mlflow_with(islice(generated(), JOB_SIZE)) as http:

        def search() -> list[dict]:
            return http.post("/api/2.0/mlflow/runs/search", json=body).json()["runs"]

        found = [m["value"] for run in search() for m in run["data"]["metrics"] if m["key"] == "auc"]
        return median_ms(search), found, f"MLflow {http.get('/version').text}"


def measure() -> Iterator[Figure]:
    theirs, expected, peer = mlflow_search()
    for back_end in BACK_ENDS:
        yield from _measure(back_end, theirs, expected, peer)


def _measure(back_end: str, theirs: float, expected: list[float], peer: str) -> Iterator[Figure]:
    with running_lab(back_end, workers=0) as server, server.client() as client:
        url = server.env.get("OCPLAB_DATABASE_URL", f"sqlite:///{server.home / 'ocplab.db'}")
        get, runs, stored = client.connection.get, generated(), 0
        wanted = {"where": ["params.hidden=5", "metrics.m0>0.5"], "order": "-metrics.auc"}

        def export() -> None:
            with client.connection.stream("GET", "trials", {"job": 1, "format": "csv"}) as reply:
                reply.read()

        for size in map(int, os.environ.get("SIZES", "10000,100000").split(",")):
            with closing(Database(url)) as database:
                while stored < size:
                    add_job(database, list(islice(runs, JOB_SIZE)))
                    stored += JOB_SIZE
                database.analyse()
            task = f"{back_end}, {size:,} trials: "
            ours = median_ms(lambda: get("trials", **wanted))
            if size == JOB_SIZE:
                assert [trial["metrics"]["auc"] for trial in get("trials", **wanted)["items"]] == expected
                yield Figure(task + "a filtered, ordered page", ours, "ms", peer, theirs, 5)
            else:
                yield Figure(task + "a filtered, ordered page", ours, "ms")
            for name, request in {
                "the same, within one job": lambda: get("trials", job=1, **wanted),
                "a filter that 1 in 10,000 meets": lambda: get(
                    "trials", where="metrics.m0>0.9999", order="-metrics.auc"
                ),
                "means by a parameter, over all": lambda: get(
                    "trials/aggregate", group="params.hidden", of="metrics.auc"
                ),
                "10,000 trials as CSV": export,
                "the list of jobs": lambda: get("jobs"),
            }.items():
                yield Figure(task + name, median_ms(request, 3), "ms")
