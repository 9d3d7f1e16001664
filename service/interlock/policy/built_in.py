"""The built-in packs, and the option tables that they and a user's files define."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from interlock.policy.schema import PolicyFile, decode
from interlock.readers.programs.options import Options
from interlock.readers.programs.outputs import CURL, WGET

CORE = "core"
"""The pack that is always on."""

PACKS = {
    "git": True,
    "fs": True,
    "db": True,
    "infra": True,
    "exec": True,
    "secrets": True,
    "dotenv": False,
    "commit-hygiene": False,
}
"""The packs that a file can switch, and whether each is on by default."""


@cache
def pack(name: str) -> PolicyFile:
    return decode(files("interlock.policy").joinpath(f"packs/{name}.toml").read_text(encoding="utf-8"))


def all_packs() -> dict[str, PolicyFile]:
    return {name: pack(name) for name in (CORE, *PACKS)}


def option_tables(sources: Iterable[PolicyFile]) -> dict[str, Options]:
    """Each program's options. A later source adds to a program's table."""
    tables = {"curl": CURL, "wget": WGET}
    for source in sources:
        for names, settings in source.programs.items():
            for name in names.lower().split():
                base = tables.get(name, Options())
                tables[name] = Options(
                    f"{settings.options} {base.table}",
                    abbreviates=settings.abbreviates or base.abbreviates,
                    single_dash=settings.single_dash or base.single_dash,
                )
    return tables
