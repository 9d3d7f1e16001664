"""Installs each client as its users would, once for all of a run's workers."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
CLIENTS = ROOT / "clients"
DRIVERS = Path(__file__).parent / "drivers"


def run(*argv, cwd):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def _python(folder):
    uv = (sys.executable, "-m", "uv")
    run(*uv, "venv", "--python", sys.executable, "--allow-existing", ".", cwd=folder)
    locked = ("--constraint", ROOT / "requirements.lock", "--reinstall-package", "interlock-client")
    run(*uv, "pip", "install", "--python", "bin/python", *locked, CLIENTS / "python", cwd=folder)


def _typescript(folder):
    source = CLIENTS / "typescript"
    run(source / "install", cwd=source)
    run("npm", "pack", "--pack-destination", folder, cwd=source)
    (folder / "package.json").write_text("{}")
    run(
        "npm",
        "install",
        "--prefer-offline",
        "--ignore-scripts",
        "--no-audit",
        *folder.glob("*.tgz"),
        cwd=folder,
    )
    (folder / "node_modules/ai").symlink_to(source / "node_modules/ai")  # The locked version.
    shutil.copy(DRIVERS / "driver.mjs", folder)
    shutil.copy(DRIVERS / "ai_sdk.mjs", folder)
    shutil.copy(source / "examples/guard.mjs", folder)


def _go(folder):
    run("go", "build", "-o", folder, "./example", "./internal/driver", cwd=CLIENTS / "go")


class Builds:
    def __init__(self, shared):
        self._shared = shared

    def folder(self, language):
        install, *programs = {"python": [_python], "typescript": [_typescript, "node"], "go": [_go, "go"]}[
            language
        ]
        need(*programs)
        folder = self._shared / f"client-{language}"
        with FileLock(f"{folder}.lock"):
            if not (folder / "built").exists():
                folder.mkdir(exist_ok=True)
                install(folder)
                (folder / "built").touch()
        return folder

    def driver(self, client):
        language, _, mode = client.partition("-")
        folder = self.folder(language)
        return {
            "python": [folder / "bin/python", DRIVERS / "driver.py", mode],
            "typescript": ["node", folder / "driver.mjs"],
            "go": [folder / "driver"],
        }[language]

    def example(self, language):
        folder = self.folder(language)
        return {
            "python": [folder / "bin/python", CLIENTS / "python/examples/guard.py"],
            "typescript": ["node", folder / "guard.mjs"],
            "go": [folder / "example"],
        }[language]
