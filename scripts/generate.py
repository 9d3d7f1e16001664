"""Regenerate the stubs of every client from `proto/`. With --check, only report stale ones.

The plugins are pinned by requirements.lock, clients/typescript/package-lock.json and clients/go/go.mod.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTO = ROOT / "proto"
CLIENTS = ROOT / "clients"

TS_PROTO_OPTIONS = [
    "annotateFilesWithVersion=false",
    "env=node",
    "esModuleInterop=true",
    "importSuffix=.js",
    "outputServices=grpc-js",
    "removeEnumPrefix=true",
    "useExactTypes=false",
]


def protoc(*flags: str) -> None:
    files = sorted(str(path.relative_to(PROTO)) for path in PROTO.rglob("*.proto"))
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", *flags, *files], cwd=PROTO, check=True)


def python(out: Path) -> Path:
    """The stubs live in the client's package, so that it can be installed without the service."""
    protoc(f"--python_out={out}", f"--grpc_python_out={out}")
    protoc(f"--mypy_out=quiet:{out}", f"--mypy_grpc_out=quiet:{out}")
    package = out / "interlock/v1"
    for stub in list(package.iterdir()):
        text = stub.read_text()
        if "_grpc." in stub.name and "ServiceStub" not in text:
            stub.unlink()
        else:
            text = re.sub(r"\binterlock(?=\.v1(?: import |\.\w+_pb2\b))", "interlock_client", text)
            stub.write_text(_for_older_runtimes(text))
    (package / "__init__.py").write_text('"""Generated from proto/interlock/v1. Do not edit."""\n')
    return package


def _for_older_runtimes(stub: str) -> str:
    """Lower the versions that a stub demands from the generator's own to those that the client declares.

    Agent frameworks pin older runtimes. A stub is only a descriptor and a few calls that those runtimes have
    too, and tests/clients/test_python_installs.py runs the client on them.
    """
    protobuf = "".join(f"    {number},\n" for number in _lowest_version("protobuf").split("."))
    stub = re.sub(r"(?<=Domain\.PUBLIC,\n)(?:    \d+,\n){3}", protobuf, stub)
    return re.sub(r"(?<=GRPC_GENERATED_VERSION = ')[\d.]+", _lowest_version("grpcio"), stub)


def _lowest_version(package: str) -> str:
    project = tomllib.loads((CLIENTS / "python/pyproject.toml").read_text())["project"]
    versions: dict[str, str] = dict(requirement.split(">=") for requirement in project["dependencies"])
    return versions[package]


def typescript(out: Path) -> Path:
    subprocess.run([CLIENTS / "typescript/install"], check=True)
    plugin = CLIENTS / "typescript/node_modules/.bin/protoc-gen-ts_proto"
    protoc(f"--plugin={plugin}", f"--ts_proto_out={out}", f"--ts_proto_opt={','.join(TS_PROTO_OPTIONS)}")
    return out


def go(out: Path) -> Path:
    for language in ("go", "go-grpc"):
        name = f"protoc-gen-{language}"
        plugin = subprocess.check_output(["go", "tool", "-n", name], cwd=CLIENTS / "go", text=True).strip()
        protoc(f"--plugin={name}={plugin}", f"--{language}_out=module=interlock.example/client:{out}")
    return out / "interlockv1"


TARGETS: dict[str, Callable[[Path], Path]] = {
    "python/interlock_client/v1": python,
    "typescript/src/generated": typescript,
    "go/interlockv1": go,
}


def contents(folder: Path) -> dict[Path, str]:
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_text() for path in files}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a stub is stale, and change nothing")
    check = parser.parse_args().check
    stale = False
    for name, generate in TARGETS.items():
        with tempfile.TemporaryDirectory() as out:
            fresh, target = generate(Path(out)), CLIENTS / name
            if contents(fresh) == contents(target):
                continue
            if check:
                print(f"clients/{name} is stale: run `python3 dev.py generate`", file=sys.stderr)
                stale = True
            else:
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(fresh, target)
    return stale


if __name__ == "__main__":
    sys.exit(main())
