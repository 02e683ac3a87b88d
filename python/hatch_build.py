"""Builds the program from the checkout around this folder, and puts it into the wheel. GOOS and GOARCH choose another platform."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import TypedDict

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so any C library will do.
PLATFORMS = {
    ("linux", "amd64"): "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    ("linux", "arm64"): "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
    ("windows", "amd64"): "win_amd64",
    ("windows", "arm64"): "win_arm64",
}


class BuildData(TypedDict):
    tag: str
    pure_python: bool
    force_include: dict[str, str]
    extra_metadata: dict[str, str]


class GoBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: BuildData) -> None:
        checkout = Path(self.root).parent
        if not shutil.which("go") or not (checkout / "go.mod").exists():
            raise RuntimeError("building hdet needs its whole checkout, and Go on the PATH; with python -m build, give --wheel")
        system, processor, suffix = subprocess.check_output(["go", "env", "GOOS", "GOARCH", "GOEXE"], text=True).splitlines()
        self.stage = tempfile.TemporaryDirectory()
        # An editable install runs from this folder.
        program = Path(self.stage.name if version == "standard" else Path(self.root, "hdet"), "bin", "hdet" + suffix)
        subprocess.run(["go", "build", "-ldflags=-s -w", "-o", program, "./cmd/hdet"], cwd=checkout, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        build_data["tag"], build_data["pure_python"] = f"py3-none-{PLATFORMS[system, processor]}", False
        build_data["extra_metadata"][str(checkout / "LICENSE")] = "LICENSE"
        if version == "standard":
            build_data["force_include"][str(program)] = f"hdet/bin/{program.name}"
