"""Running the program."""

import logging
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin" / ("hdet.exe" if os.name == "nt" else "hdet")
PARTLY_DONE = 3  # the exit code when some files could not be read

PathName = str | os.PathLike[str]
Option = PathName | float | bool | Sequence[str] | None

log = logging.getLogger("hdet")


class HdetError(Exception):
    """A failure, with hdet's own message."""


def flags(options: Mapping[str, Option]) -> list[str]:
    """Turns max_classes=3 into --max-classes=3. A list repeats its flag, and None leaves it out."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Sequence) and not isinstance(value, str):
            words += [f"{flag}={each}" for each in value]
        elif isinstance(value, os.PathLike):
            words.append(f"{flag}={os.fspath(value)}")
        elif value is not None:
            words.append(f"{flag}={value}")
    return words


def quoted(names: Iterable[str] | None) -> list[str] | None:
    """Keeps the commas and quotes in names from a flag that takes a list."""
    if names is None:
        return None
    return ['"' + name.replace('"', '""') + '"' for name in ([names] if isinstance(names, str) else names)]


def failure(last_line: str, code: int) -> HdetError:
    return HdetError(last_line.removeprefix("hdet: ") if last_line.startswith("hdet: ") else f"hdet ended with the code {code}")


def run(command: str, options: Mapping[str, Option], paths: Iterable[PathName] = ()) -> bytes:
    """Returns a command's JSON. Its progress goes to the logger "hdet", and its warnings become Python's."""
    words = [str(PROGRAM), command, "--json", "--attached", *flags(options), "--", *(os.fspath(path) for path in paths)]
    line = ""
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.PIPE, encoding="utf-8") as process:
            for line in map(str.rstrip, process.stderr or ()):
                if line.startswith("warning: "):
                    warnings.warn(line.removeprefix("warning: "), stacklevel=3)
                else:
                    log.info(line)
        if process.returncode not in (0, PARTLY_DONE):
            raise failure(line, process.returncode)
        output.seek(0)
        return output.read()
