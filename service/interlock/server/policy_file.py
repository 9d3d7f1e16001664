"""Reading a policy file, and the files that it includes, from disk."""

from collections.abc import Callable, Iterable
from pathlib import Path

from interlock.policy.loader import PolicyError, load_policy
from interlock.policy.policy import Policy, Source, build


def read_policy(
    file: Path | None, own_paths: Iterable[Path], before_reading: Callable[[str], None] | None = None
) -> Policy:
    """The policy in `file`, or the defaults. No agent may change its files, or read or change `own_paths`."""
    private = _spellings(own_paths)

    def read(path: str) -> str:
        if before_reading:
            before_reading(path)
        return _text(path)

    if file is None:
        return load_policy(protected=private, private=private)
    files = load_policy(read(str(file)), path=str(file), read=read).source.files
    protected = private + _spellings(Path(each.path) for each in files)
    return build(Source(files, protected, private), None)


def _text(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise PolicyError([f"{path}: the file is not UTF-8; save it as UTF-8"]) from None
    except OSError as error:
        raise PolicyError([f"{path}: {error.strerror}"]) from None


def _spellings(paths: Iterable[Path]) -> tuple[str, ...]:
    """Each path as it was given, and with its links followed."""
    return tuple(sorted({str(form) for path in paths for form in (path.absolute(), path.resolve())}))
