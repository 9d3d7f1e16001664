#!/usr/bin/env python3
"""Set up `.venv` from the lock file if needed, then run one task in it.

python3 dev.py serve [FLAGS]   start the service
python3 dev.py test [ARGS]     run the tests
python3 dev.py lint            run ruff, mypy and import-linter
python3 dev.py generate        regenerate every client's stubs from proto/, and docs/gates.md from the packs
python3 dev.py lock            refresh requirements.lock
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"

TASKS = {
    "test": ["pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal"],
    "lint": ["ruff check", "ruff format --check", "mypy", "lint-imports"],
    "generate": ["python -m scripts.generate", "python -m scripts.gate_reference"],
    "lock": [
        "uv pip compile pyproject.toml --all-extras --universal --python-version=3.11"
        f" --no-header --no-annotate --quiet --output-file={LOCK.name}"
    ],
}


def set_up(extras: str) -> None:
    """Install the project with `extras`, unless that was done since its requirements last changed."""
    digest = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}-{digest[:16]}"
    if stamp.exists():
        return
    print(f"Setting up {VENV} ...", file=sys.stderr)
    if not (BIN / "uv").exists():
        venv.create(VENV, with_pip=True)
        subprocess.run([BIN / "python", "-m", "pip", "install", "--quiet", "uv"], check=True)
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", str(VENV), "-c", LOCK.name]
    subprocess.run([BIN / "uv", *install, "--editable", f".{extras}"], cwd=ROOT, check=True)
    stamp.touch()


def main(task: str = "", *args: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit("Interlock needs Python 3.11 or later")
    if task == "serve":
        set_up("")
        os.execv(BIN / "interlock", ["interlock", "serve", *args])
    if task not in TASKS:
        sys.exit(__doc__)
    set_up("[dev]")
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    # The tests start hundreds of processes, and each would compile the whole service again.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    steps = (step.split() for step in TASKS[task])
    return max(subprocess.call([BIN / program, *rest, *args], cwd=ROOT, env=env) for program, *rest in steps)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
