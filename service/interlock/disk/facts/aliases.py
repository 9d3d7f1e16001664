"""The git aliases that apply in a folder."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path

_MOST_FOLDERS = 16
_LARGEST_FILE = 1 << 20


def git_aliases(folders: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each folder that has any, its aliases by name in lower case. What cannot be read is left out."""
    found = {folder: _aliases(folder) for folder in islice(sorted(folders), _MOST_FOLDERS)}
    return {folder: aliases for folder, aliases in found.items() if aliases}


def find_git_folder(folder: str) -> Path | None:
    """The git folder of the repository that holds `folder`, or would once that is made."""
    with suppress(OSError, ValueError):
        start = Path(folder)
        for parent in (start, *start.parents) if start.is_absolute() and "\0" not in folder else ():
            if (parent / "HEAD").is_file() and any(
                (parent / name).exists() for name in ("objects", "commondir")
            ):
                return parent
            entry = parent / ".git"
            if entry.is_dir():
                return entry
            if entry.is_file():  # A worktree or submodule points at its git folder.
                return parent / _text(entry).removeprefix("gitdir:").strip()
    return None


def _aliases(folder: str) -> dict[str, str]:
    """An alias that a conditional include may redefine becomes one that runs every definition."""
    certain = list(_definitions(folder, includes=False))
    meanings = {name: [text] for name, text in certain}
    for name, text in Counter(_definitions(folder, includes=True)) - Counter(certain):
        meanings.setdefault(name, []).append(text)
    return {name: texts[0] if len(texts) == 1 else _all_of(texts) for name, texts in meanings.items()}


def _all_of(aliases: list[str]) -> str:
    commands = (text[1:] if text.startswith("!") else f"git {text}" for text in aliases)
    return "!" + "".join(f'{command} "$@"\n' for command in commands) + ":"


def _definitions(folder: str, includes: bool) -> Iterator[tuple[str, str]]:
    """`includes` says whether conditional includes apply."""
    from dulwich.config import ConfigFile

    home = Path.home()
    paths = [
        Path("/etc/gitconfig"),
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git/config"),
    ]
    paths.append(Path(os.environ.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig"))
    if git_folder := find_git_folder(folder):
        common = git_folder
        with suppress(OSError, ValueError):
            common = git_folder / _text(git_folder / "commondir").strip()
        paths += [common / "config", git_folder / "config.worktree"]
    conditions = dict.fromkeys(("gitdir:", "gitdir/i:", "onbranch:", "hasconfig:"), lambda _: includes)
    for path in paths:
        with suppress(OSError, ValueError):
            config = ConfigFile.from_path(path, file_opener=_contents, condition_matchers=conditions)
            for name, text in config.items((b"alias",)):
                yield os.fsdecode(name).lower(), os.fsdecode(text)


def _contents(path: str | os.PathLike[str]) -> BytesIO:
    """A repository could make any of these a pipe or a device, which would never end."""
    file = Path(path)
    if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
        raise FileNotFoundError(path)
    return BytesIO(file.read_bytes())


def _text(path: Path) -> str:
    return os.fsdecode(_contents(path).getvalue())
