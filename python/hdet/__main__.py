"""The hdet command."""

import os
import subprocess
import sys

from ._program import PROGRAM


def main() -> None:
    command = [str(PROGRAM), *sys.argv[1:]]
    if os.name == "nt":  # where exec does not replace the process
        sys.exit(subprocess.call(command))
    os.execv(PROGRAM, command)


if __name__ == "__main__":
    main()
