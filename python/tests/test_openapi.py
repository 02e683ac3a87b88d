"""schemathesis against the service. `bash .ci/service openapi` runs it."""

import subprocess
import sys
from pathlib import Path

from conftest import COMMAND

# Random bytes are no picture, so bodies come from the set.
HOOKS = """
import pathlib, schemathesis
from hypothesis import strategies
pictures = strategies.sampled_from([p.read_bytes() for p in pathlib.Path({!r}).glob("*.png")])
for kind in ("application/octet-stream", "image/jpeg", "image/png"):
    schemathesis.openapi.media_type(kind, pictures)
"""


def test_schemathesis_finds_nothing(rings, tmp_path, request, monkeypatch):
    data, model = rings
    subprocess.run([COMMAND, "index", data, "--out", tmp_path / "index"], check=True)
    hdet = subprocess.Popen([COMMAND, "serve", "--model", model, "--index", tmp_path / "index", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True)
    request.addfinalizer(hdet.terminate)
    run = [Path(sys.executable).with_name("schemathesis"), "run", hdet.stdout.readline().strip() + "/openapi.json", "--checks", "all", "--seed", "1"]
    assert subprocess.call(run, cwd=tmp_path) == 0
    (tmp_path / "hooks.py").write_text(HOOKS.format(str(data)))
    monkeypatch.setenv("SCHEMATHESIS_HOOKS", "hooks")
    assert subprocess.call(run, cwd=tmp_path) == 0
