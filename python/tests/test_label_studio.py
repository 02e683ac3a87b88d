"""hdet as the backend of a real Label Studio on loopback. `bash .ci/service label-studio` runs it."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from conftest import COMMAND, detect, save_turned, scene

CONFIG = """<View><Image name="photo" value="$image"/>
<RectangleLabels name="things" toName="photo"><Label value="Ring"/><Label value="cross"/></RectangleLabels></View>"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as s:
        port = s.getsockname()[1]
    quiet = {"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "", "COLLECT_ANALYTICS": "False", "LATEST_VERSION_CHECK": "False"}
    folder = tmp_path_factory.mktemp("studio")
    words = ["start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", folder]
    words += ["--username", "user@example.org", "--password", "password-1", "--user-token", "legacy", "--enable-legacy-api-token"]
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("label-studio"), *words],
            env={**os.environ, **quiet, "ML_BLOCK_LOCAL_IP": "False", "SSRF_PROTECTION_ENABLED": "False", "ML_TIMEOUT_HEALTH": "10"},
            stdout=log,
            stderr=log,
        )
    address = f"http://127.0.0.1:{port}"

    def call(method, path, **arguments):
        response = requests.request(method, address + path, headers={"Authorization": "Token legacy"}, **arguments)
        assert response.ok, response.text
        return response.json() if response.content else None

    try:
        while True:
            assert process.poll() is None, (folder / "log").read_text()
            try:
                requests.get(address + "/health")
                break
            except requests.ConnectionError:
                time.sleep(1)
        yield address, call
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("guarded", [False, True], ids=["legacy token", "personal token, and one for hdet"])
def test_predict_and_learn(studio, rings, tmp_path, guarded, request):
    address, call = studio
    words = ["--token", "secret", "--label-studio-token", call("POST", "/api/token/")["token"]] if guarded else []
    serve = [COMMAND, "serve", "--model", rings[1], "--listen", "127.0.0.1:0", "--label-studio", address, *words]
    hdet = subprocess.Popen(serve, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    request.addfinalizer(hdet.terminate)
    backend = hdet.stdout.readline().strip().replace("//", "//hdet:secret@" if guarded else "//")

    project = call("POST", "/api/projects", json={"title": "rings", "label_config": CONFIG})["id"]
    connected = call("POST", "/api/ml", json={"project": project, "url": backend, "title": "hdet"})
    assert connected["state"] == "CO"
    photos = [tmp_path / name for name in ("a.jpg", "turned.jpg", "c é.png")]
    scene(2)[0].save(photos[0])
    save_turned(scene(4)[0], photos[1])
    scene(6)[0].save(photos[2])
    tasks = [call("POST", f"/api/projects/{project}/import?return_task_ids=true", files={"file": (p.name, p.read_bytes())})["task_ids"][0] for p in photos]

    def expect_the_boxes_of(model):
        call("POST", f"/api/dm/actions?id=retrieve_tasks_predictions&project={project}", json={"selectedItems": {"all": True, "excluded": []}})
        seen = set()
        for task, photo in zip(tasks, photos, strict=True):
            regions, want = max(call("GET", f"/api/predictions?task={task}"), key=lambda p: p["id"])["result"], detect(model, photo)["detections"]
            assert len(regions) == len(want) > 0
            for region, d in zip(regions, want, strict=True):
                v = region["value"]
                assert (region["original_width"], region["original_height"], v["rectanglelabels"][0].lower()) == (320, 240, d["class"])
                assert [3.2 * v["x"], 2.4 * v["y"], 3.2 * v["width"], 2.4 * v["height"]] == pytest.approx(d["box"], abs=0.01)
                seen.add((photo.name, v["rectanglelabels"][0]))
        return seen

    assert expect_the_boxes_of(rings[1]) == {(p.name, "Ring") for p in photos}

    x, y, w, h = scene(4)[2]
    box = {"x": x / 3.2, "y": y / 2.4, "width": w / 3.2, "height": h / 2.4, "rotation": 0, "rectanglelabels": ["cross"]}
    region = {"id": "a", "type": "rectanglelabels", "from_name": "things", "to_name": "photo", "original_width": 320, "original_height": 240, "value": box}
    annotation = call("POST", f"/api/tasks/{tasks[1]}/annotations", json={"result": [region]})
    folder = tmp_path / "hdet-label-studio" / f"project-{project}"
    assert expect_the_boxes_of(folder / "model.hdet") >= {("a.jpg", "cross"), ("turned.jpg", "cross")}

    (folder / "tasks.json").unlink()
    call("POST", f"/api/ml/{connected['id']}/train")
    assert "cross" in (folder / "tasks.json").read_text()
    call("DELETE", f"/api/annotations/{annotation['id']}")
    assert (folder / "tasks.json").read_text() == "[]"
