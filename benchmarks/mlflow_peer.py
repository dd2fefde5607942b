"""`mlflow server` in a throwaway environment, holding the same runs as our server."""

import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from benchmarks.timing import Skipped
from tests.service.processes import free_port, until


@contextmanager
def mlflow_with(runs: Iterable[tuple[dict, dict]]) -> Iterator[httpx.Client]:
    uv = os.environ.get("UV") or shutil.which("uv")
    if not uv:
        raise Skipped("uv is needed to fetch MLflow; use `make bench`")
    with tempfile.TemporaryDirectory() as folder:
        file, port = Path(folder, "mlflow.db"), free_port()
        command = [uv, "tool", "run", "mlflow", "server", "--backend-store-uri", f"sqlite:///{file}"]
        command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
        quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}
        quiet |= {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | quiet, start_new_session=True, **silent
        )
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http:
                until(
                    lambda: http.get("/api/2.0/mlflow/experiments/get?experiment_id=0").is_success,
                    400,
                    [httpx.TransportError],
                )
                _insert(file, runs)
                yield http
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _insert(file: Path, runs: Iterable[tuple[dict, dict]]) -> None:
    """Straight into its tables, because logging 10,000 runs over its API takes many minutes."""
    with closing(sqlite3.connect(file)) as database, database:
        for number, (params, metrics) in enumerate(runs):
            run = f"{number:032x}"
            database.execute(
                "INSERT INTO runs (run_uuid, name, source_type, user_id, status, start_time, lifecycle_stage,"
                " artifact_uri, experiment_id) VALUES (?, ?, 'LOCAL', 'u', 'FINISHED', ?, 'active', '', 0)",
                (run, run, number),
            )
            rows = [(name, str(value), run) for name, value in params.items()]
            database.executemany("INSERT INTO params (key, value, run_uuid) VALUES (?, ?, ?)", rows)
            database.executemany(
                "INSERT INTO latest_metrics (key, value, run_uuid, timestamp, step, is_nan)"
                " VALUES (?, ?, ?, 0, 0, 0)",
                [(name, value, run) for name, value in metrics.items()],
            )
        database.execute("ANALYZE")
