"""limits.py HDET: gives hdet an input past each limit, under a memory cap of 1 GB, and times the refusal."""

import gzip
import json
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

MEMORY = 10**9
FIVE_GIB = 5 << 30


@dataclass
class Case:
    name: str
    files: dict[str, bytes]
    message: str
    grow: str = ""  # a file to extend, sparsely, to five GiB


def png(width: int, height: int) -> bytes:
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))


def matlab_bomb() -> bytes:
    """Returns a compressed variable that declares as much as it can."""
    variable = zlib.compress(struct.pack("<II", 14, 2**32 - 1) + bytes(64)).ljust(5 << 20, b"\0")
    return b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM" + struct.pack("<II", 15, len(variable)) + variable


def cases() -> list[Case]:
    coco = b'{"images": [], "annotations": [], '
    names = [f"c{i}" for i in range(20_001)]
    categories = json.dumps([{"id": i, "name": name} for i, name in enumerate(names)]).encode()
    yolo, header = {"a.txt": b"0 .5 .5 .1 .1"}, b"filename,class,xmin,ymin,xmax,ymax\n"
    shape = b"{'descr': '<f4', 'fortran_order': False, 'shape': (100000, 100000), }\n"
    return [
        Case("a picture of 400 megapixels", yolo | {"a.png": png(20_000, 20_000)}, "250 megapixels"),
        Case("5 GiB of JSON", {"l.json": coco}, "4 GiB", "l.json"),
        Case("5 GiB of XML", {"l.xml": b"<annotations>"}, "4 GiB", "l.xml"),
        Case("5 GiB of CSV", {"l.csv": header}, "4 GiB", "l.csv"),
        Case("5 GiB of YOLO", {"a.txt": b"0 .5 .5 .1 .1\n"}, "4 GiB", "a.txt"),
        Case("MATLAB that inflates past 4 GiB", {"sun09_groundTruth.mat": matlab_bomb()}, "4 GiB"),
        Case("JSON 10,000,000 deep", {"l.json": coco + b'"info": ' + b"[" * 10**7}, "200 deep"),
        Case("XML 10,000,000 deep", {"a.xml": b"<annotation>" + b"<a>" * 10**7}, "200 deep"),
        Case("YAML 1,000,000 deep", yolo | {"data.yaml": b"names: " + b"[" * 10**6}, "200 deep"),
        Case("20,001 classes in COCO", {"l.json": coco + b'"categories": ' + categories + b"}"}, "20,000 classes"),
        Case("20,001 classes in YOLO", yolo | {"classes.txt": "\n".join(names).encode()}, "20,000 classes"),
        Case("20,001 classes in CSV", {"l.csv": header + "".join(f"a.jpg,{name},1,2,30,40\n" for name in names).encode()}, "20,000 classes"),
        Case("IDX that declares 3 GB", {"images-idx3-ubyte": struct.pack(">IIII", 0x803, 4_000_000, 28, 28), "labels-idx1-ubyte": b""}, "cut short"),
        Case("gzipped IDX of 30 GB", {"images-idx3-ubyte.gz": gzip.compress(struct.pack(">IIII", 0x803, 40_000_000, 28, 28)), "labels-idx1-ubyte": b""}, "4 GiB"),
        Case(".npy of 40 GB", {"x.npy": b"\x93NUMPY\x01\x00" + struct.pack("<H", len(shape)) + shape, "y.npy": b""}, "4 GiB"),
        Case("5 GiB of CIFAR", {"train.bin": b""}, "4 GiB", "train.bin"),
    ]


def cap() -> None:
    # The cap is on memory that can be written: Go reserves more addresses than that, and uses few.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def refused(hdet: str, case: Case, folder: Path) -> bool:
    for name, content in case.files.items():
        with (folder / name).open("wb") as out:
            out.write(content)
            out.truncate(FIVE_GIB if name == case.grow else None)
    start = time.monotonic()
    done = subprocess.run([hdet, "data", "check", str(folder)], capture_output=True, text=True, preexec_fn=cap, check=False)
    seconds = time.monotonic() - start
    named = done.returncode in (1, 3) and case.message in done.stderr
    print(f"{case.name:32} {seconds:5.2f} s  {case.message if named else 'NOT REFUSED: ' + done.stderr[:200]}")
    return named and seconds < 1


if __name__ == "__main__":
    passed = True
    for each in cases():
        with tempfile.TemporaryDirectory() as scratch:
            passed &= refused(sys.argv[1], each, Path(scratch))
    sys.exit(not passed)
