import subprocess
from pathlib import Path

from tests.service.conftest import SCRATCH
from tests.service.processes import OCPLAB, Server


def test_no_request_that_the_document_suggests_fails_the_server(database_url, tmp_path):
    with Server(
        tmp_path, "--workers", 1, PYTHONPATH=SCRATCH, OCPLAB_DATABASE_URL=database_url or ""
    ) as server:
        with server.client() as client:
            client.wait(client.submit("probe", trials=3), progress=False)
        command = [Path(OCPLAB).with_name("schemathesis"), "run", f"{server.url}/openapi/openapi.json"]
        command += ["--header", f"Authorization: Bearer {server.token}", "--checks", "not_a_server_error"]
        command += ["--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "1", "--no-color"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stdout + server.log.read_text()
