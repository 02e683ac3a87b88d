"""Detection by one `hdet detect --stdin`."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ._pictures import Picture, as_file
from ._program import PROGRAM, HdetError, Option, PathName, failure, flags, quoted

if TYPE_CHECKING:
    import supervision


@dataclass(frozen=True, eq=False)
class Detections:
    """The objects in a picture, best first. `boxes` has a row for each: x, y, width and height, in pixels of the upright picture."""

    boxes: NDArray[np.float64]
    scores: NDArray[np.float64]
    names: NDArray[np.str_]
    class_ids: NDArray[np.int64]
    width: int
    height: int

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def xyxy(self) -> NDArray[np.float64]:
        """The boxes by their corners."""
        return np.hstack([self.boxes[:, :2], self.boxes[:, :2] + self.boxes[:, 2:]])

    def to_supervision(self) -> "supervision.Detections":
        import supervision

        return supervision.Detections(xyxy=self.xyxy, confidence=self.scores, class_id=self.class_ids, data={"class_name": self.names})


class Process:
    """The program, and a folder for pictures on their way. It ends when its input does, and so with Python, however that ends."""

    def __init__(self, words: list[str], directory: str) -> None:
        self.owner, self.folder = os.getpid(), Path(tempfile.mkdtemp(prefix="hdet-"))
        # In a session of its own, it outlives a Ctrl-C that Python catches.
        with open(self.folder / "messages", "wb") as messages:
            self.program = subprocess.Popen(words, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages, start_new_session=True)
        self.stop = weakref.finalize(self, self.end, self.owner, self.program, self.folder)

    @staticmethod
    def end(owner: int, program: "subprocess.Popen[bytes]", folder: Path) -> None:
        if os.getpid() == owner:  # and not a forked copy
            with contextlib.suppress(BrokenPipeError), program:
                program.kill()
            shutil.rmtree(folder, ignore_errors=True)

    def usable(self) -> bool:
        return os.getpid() == self.owner and self.program.poll() is None

    def ask(self, line: bytes) -> bytes:
        assert self.program.stdin and self.program.stdout
        try:
            with contextlib.suppress(BrokenPipeError):
                self.program.stdin.write(line + b"\n")
                self.program.stdin.flush()
            if answer := self.program.stdout.readline():
                return answer
            code = self.program.wait()
            raise failure((self.folder / "messages").read_text("utf-8").rstrip().rpartition("\n")[2], code)
        except BaseException:
            self.stop()  # or the next question would get this one's answer
            raise


class Detector:
    """Keeps a model loaded. Threads may share it, and take turns.

    `model` is a file, a run folder or "everyday", and by default the built-in one on HOG. Other flags of `hdet detect` are keywords too.
    """

    def __init__(self, model: PathName | None = None, *, threshold: float | None = None, classes: Iterable[str] | None = None, **options: Option) -> None:
        self._words = [str(PROGRAM), "detect", "--stdin", *flags({"model": model, "threshold": threshold, "classes": quoted(classes), **options})]
        self._directory, self._turn = os.getcwd(), threading.Lock()
        self._process = Process(self._words, self._directory)
        self._process.ask(b"")  # which is answered once the model is loaded

    def detect(self, picture: Picture, *, bgr: bool = False) -> Detections:
        """Finds the objects in a file, a PIL image or an array of RGB. For OpenCV's arrays, give bgr=True."""
        with self._turn:
            if not self._process.usable():
                self._process = Process(self._words, self._directory)
            scratch = self._process.folder / "picture.bmp"
            try:
                path = os.fsencode(Path(as_file(picture, scratch, bgr)).absolute())
                if b"\n" in path:
                    raise ValueError(f"{picture!r} has a line break in its name; open it with PIL instead")
                answer = json.loads(self._process.ask(path))
            finally:
                scratch.unlink(missing_ok=True)
        if "error" in answer:
            raise HdetError(answer["error"])
        found = answer["detections"]
        return Detections(
            boxes=np.array([d["box"] for d in found], np.float64).reshape(-1, 4),
            scores=np.array([d["score"] for d in found], np.float64),
            names=np.array([d["class"] for d in found], np.str_),
            class_ids=np.array([d["class_id"] for d in found], np.int64),
            width=answer["width"],
            height=answer["height"],
        )

    __call__ = detect

    def close(self) -> None:
        """Ends the process. A later call starts another."""
        with self._turn:
            self._process.stop()

    def __enter__(self) -> "Detector":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
