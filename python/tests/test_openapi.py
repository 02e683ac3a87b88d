"""schemathesis against the service. `bash .ci/service openapi` runs it."""

import subprocess
import sys
from pathlib import Path

from conftest import COMMAND


def test_schemathesis_finds_nothing(rings, tmp_path, request):
    data, model = rings
    subprocess.run([COMMAND, "index", data, "--out", tmp_path / "index"], check=True)
    hdet = subprocess.Popen([COMMAND, "serve", "--model", model, "--index", tmp_path / "index", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True)
    request.addfinalizer(hdet.terminate)
    run = [Path(sys.executable).with_name("schemathesis"), "run", hdet.stdout.readline().strip() + "/openapi.json", "--checks", "all", "--seed", "1"]
    assert subprocess.call(run, cwd=tmp_path) == 0
