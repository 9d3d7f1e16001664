"""Loading a policy: following its includes, and refusing it if any file has a mistake."""

import posixpath
from collections.abc import Callable, Sequence

from interlock.policy.policy import Policy, Source, SourceFile, build
from interlock.policy.schema import PolicyError, decode
from interlock.policy.validation import in_file, problems

__all__ = ["PolicyError", "load_policy"]

MAX_FILES = 100

ReadFile = Callable[[str], str]
"""Gives the text of the file at a path, or raises `PolicyError`."""


def _no_file(path: str) -> str:
    raise PolicyError([f"{path}: only a policy that is read from a file can include another"])


def load_policy(
    text: str = "",
    *,
    path: str = "",
    protected: Sequence[str] = (),
    private: Sequence[str] = (),
    read: ReadFile = _no_file,
) -> Policy:
    """The policy that `text`, the file at `path`, describes. Empty text gives the defaults.

    `protected` are the absolute paths of this service's own files and folders, which no agent may change.
    `private` are those that no agent may read either.
    """
    files: dict[str, SourceFile] = {}
    _collect(SourceFile(path, text), read, files, includers=())
    source = Source(tuple(files.values()), tuple(protected), tuple(private))
    if found := problems(source):
        raise PolicyError(found)
    return build(source, None)


def _collect(
    file: SourceFile, read: ReadFile, files: dict[str, SourceFile], includers: tuple[str, ...]
) -> None:
    """Add to `files` all that `file` includes, and then `file`. One that is included twice counts once."""
    try:
        content = decode(file.text)
    except PolicyError as error:
        raise PolicyError([in_file(file, problem) for problem in error.problems]) from None
    includers += (file.path,)
    for name in content.include:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), name))
        if path in includers:
            raise PolicyError([in_file(file, f"include: `{name}` leads back to this file; remove it")])
        if len(files) + len(includers) >= MAX_FILES:
            raise PolicyError([in_file(file, f"include: a policy can have at most {MAX_FILES} files")])
        if path not in files:
            _collect(SourceFile(path, read(path)), read, files, includers)
    files[file.path] = file
