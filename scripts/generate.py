"""Regenerate the stubs of every client from `proto/`."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTO = ROOT / "proto"


def protoc(*flags: str) -> None:
    files = sorted(str(path.relative_to(PROTO)) for path in PROTO.rglob("*.proto"))
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", *flags, *files], cwd=PROTO, check=True)


def python() -> None:
    """The stubs live in the client's package, so that it can be installed without the service."""
    target = ROOT / "clients/python/interlock_client/v1"
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    (target / "__init__.py").write_text('"""Generated from proto/interlock/v1. Do not edit."""\n')
    with tempfile.TemporaryDirectory() as out:
        protoc(f"--python_out={out}", f"--grpc_python_out={out}")
        protoc(f"--mypy_out=quiet:{out}", f"--mypy_grpc_out=quiet:{out}")
        for stub in Path(out, "interlock/v1").iterdir():
            text = stub.read_text()
            if "_grpc." not in stub.name or "ServiceStub" in text:
                moved = re.sub(r"\binterlock(?=\.v1(?: import |\.\w+_pb2\b))", "interlock_client", text)
                (target / stub.name).write_text(moved)


if __name__ == "__main__":
    python()
