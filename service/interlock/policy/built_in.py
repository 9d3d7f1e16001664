"""The built-in packs, and the option tables that they and a user's files define."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from interlock.policy.schema import PolicyFile, decode
from interlock.readers.programs import access
from interlock.readers.programs.options import Options

CORE = "core"
"""The pack that is always on."""

PACKS = {
    "git": True,
    "fs": True,
    "db": True,
    "infra": True,
    "exec": True,
    "secrets": True,
    "release": True,
    "system": True,
    "dotenv": False,
    "commit-hygiene": False,
}
"""The packs that a file can switch, and whether each is on by default."""


@cache
def pack(name: str) -> PolicyFile:
    """A pack is one file, or a folder of files."""
    folder = files("interlock.policy") / "packs"
    if not (folder / name).is_dir():
        return decode((folder / f"{name}.toml").read_text(encoding="utf-8"))
    paths = sorted((folder / name).iterdir(), key=lambda path: path.name)
    parts = [decode(path.read_text(encoding="utf-8")) for path in paths]
    return PolicyFile(
        gates={gate: settings for part in parts for gate, settings in part.gates.items()},
        programs={names: settings for part in parts for names, settings in part.programs.items()},
        rules=tuple(rule for part in parts for rule in part.rules),
    )


def all_packs() -> dict[str, PolicyFile]:
    return {name: pack(name) for name in (CORE, *PACKS)}


def option_tables(sources: Iterable[PolicyFile]) -> dict[str, Options]:
    """Each program's options. A later source adds to a program's table."""
    tables = dict(access.OPTIONS)
    for source in sources:
        for names, settings in source.programs.items():
            for name in names.lower().split():
                added = Options(settings.options, settings.abbreviates, single_dash=settings.single_dash)
                tables[name] = tables[name].extended(added) if name in tables else added
    return tables
