import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hdet
import numpy as np
import psutil
import pytest
from conftest import detect, save_turned, scene
from PIL import Image


@pytest.fixture
def detector(rings):
    with hdet.Detector(rings[1]) as d:
        yield d


def test_every_kind_of_picture_gives_the_commands_boxes(detector, rings, tmp_path):
    image, ring, _ = scene(9)
    image.save(path := tmp_path / "-a scène.png")
    save_turned(image, turned := tmp_path / "turned.png")
    want, pixels = detect(rings[1], path)["detections"], np.asarray(image)
    assert np.allclose(want[0]["box"], ring, atol=6)
    for found in [detector(p) for p in (path, str(path), image, image.convert("RGBA"), Image.open(turned), pixels, np.asfortranarray(pixels))] + [
        detector.detect(pixels[:, :, ::-1], bgr=True)
    ]:
        assert found.boxes.tolist() == [d["box"] for d in want]
        assert found.scores.tolist() == [d["score"] for d in want]
        assert found.names.tolist() == [d["class"] for d in want]
    assert len(psutil.Process().children()) == 1


def test_supervision(detector):
    found = detector(scene(9)[0])
    converted = found.to_supervision()
    assert np.allclose(converted.area, found.boxes[:, 2] * found.boxes[:, 3])
    assert converted["class_name"][0] == "ring"
    assert len(detector(np.zeros((8, 8), np.uint8)).to_supervision()) == 0


def test_errors_have_hdets_message_and_do_no_harm(detector, tmp_path):
    (tmp_path / "a.jpg").write_text("words")
    with pytest.raises(hdet.HdetError, match="a.jpg: not a JPEG"):
        detector(tmp_path / "a.jpg")
    with pytest.raises(ValueError, match="float64"):
        detector(np.zeros((9, 9, 3)))
    with pytest.raises(hdet.HdetError, match="gone.hdet"):
        hdet.Detector("gone.hdet")
    with pytest.raises(hdet.HdetError, match="unknown flag: --no-such"):
        hdet.train("x", no_such=1)
    (process,) = psutil.Process().children()
    process.kill()
    while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
        time.sleep(0.01)
    assert len(detector(scene(9)[0])) == 1


def test_threads_get_their_own_answers(detector):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: detector(scene(n)[0]).boxes[0], range(8)))
    assert np.allclose(found, [scene(n)[1] for n in range(8)], atol=6)


def test_train_add_evaluate_and_features(rings, tmp_path):
    data, name = rings[0], 'a "cross", too'
    with pytest.warns(UserWarning, match="every photo"):
        trained = hdet.train(data, tmp_path / "run", classes=["ring"], seed=1)
    assert trained["classes"] == ["ring"]
    image, _, cross = scene(2)
    added = hdet.add(image, tmp_path / "more.hdet", model=trained["model"], name=name, boxes=np.array([cross]))
    assert [a["class"] for a in added["added"]] == [name]
    with hdet.Detector(added["model"], classes=[name], threshold=0.05) as d:
        assert np.allclose(d(scene(5)[0]).boxes[0], scene(5)[2], atol=8)
    scores = hdet.evaluate(trained["model"], data)
    assert scores["map"] > 0.9
    assert {"name": "ring", "boxes": 8}.items() <= scores["classes"][0].items()
    rows = hdet.features([data / "2.png", image, data / "3.png"], features="hog")
    assert np.array_equal(rows[0], rows[1]) and not np.array_equal(rows[0], rows[2])


def test_the_manuals_example(rings, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / "service.md").read_text(), re.DOTALL)
    shutil.copytree(rings[0], tmp_path / "photos")
    for n, name in enumerate(["desk", "photo", "a", "b"]):
        scene(n)[0].save(tmp_path / f"{name}.jpg")
    printed = subprocess.check_output([sys.executable, "-c", example + "print(len(rows))"], cwd=tmp_path, text=True).splitlines()
    assert float(printed[0]) > 0.5 and "ring" in " ".join(printed) and printed[-1] == "2"


@pytest.mark.parametrize("work", ["d = hdet.Detector()", "hdet.train(data, 'run', turn='always', parts=8)"])
def test_no_process_outlives_a_killed_python(work, rings, tmp_path):
    python = subprocess.Popen([sys.executable, "-c", f"import hdet, time; data = {str(rings[0])!r}; {work}; time.sleep(600)"], cwd=tmp_path)
    while not (children := [c for c in psutil.Process(python.pid).children() if c.name() == "hdet"]):
        assert python.poll() is None
        time.sleep(0.02)
    python.kill()
    python.wait()
    assert psutil.wait_procs(children, timeout=20)[1] == []
    assert not (tmp_path / "run" / "model.hdet").exists()
