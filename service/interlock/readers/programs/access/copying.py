"""Programs that copy, move or link sources to a target."""

import re
from collections.abc import Iterable, Iterator

from interlock.model.effects import Access
from interlock.model.paths import basename
from interlock.model.text import FOUND, UNKNOWN, Arg, arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access.usage import (
    ANYTHING,
    READS,
    WRITES,
    Touch,
    Usage,
    each,
    inside,
    last_name,
    suffixed,
)
from interlock.readers.programs.options import Options, Parsed

_REMOTE = re.compile(r"[^/]*:")
_SHOWN = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")

_TARGETS = "t|target-directory= T|no-target-directory S|suffix= b backup? f|force i|interactive v|verbose"
_CP = Options(
    f"{_TARGETS} n|no-clobber a|archive r|R|recursive parents update? preserve? no-preserve="
    " reflink? sparse=",
    abbreviates=True,
)
_MV = Options(f"{_TARGETS} n|no-clobber update?", abbreviates=True)
_LN = Options(f"{_TARGETS} s|symbolic n|no-dereference r|relative", abbreviates=True)
_INSTALL = Options(f"{_TARGETS} m|mode= o|owner= g|group= d|directory strip-program=", abbreviates=True)
_SCP = Options("r|recursive i= F= o= P= J= c= l= S= D= X=")
_RSYNC = Options(
    "n|dry-run list-only a|archive r|recursive R|relative d|dirs ignore-existing remove-source-files"
    " del|delete-before|delete-during|delete-delay|delete-after|delete-excluded|delete"
    " e|rsh= rsync-path= exclude= include= exclude-from= include-from= f|filter= files-from= chmod= chown="
    " usermap= groupmap= timeout= contimeout= port= address= sockopts= bwlimit= B|block-size= max-size="
    " min-size= max-delete= max-alloc= modify-window= T|temp-dir= partial-dir= backup-dir= suffix="
    " compare-dest= copy-dest= link-dest= zc|compress-choice= zl|compress-level= skip-compress= info= debug="
    " cc|checksum-choice= checksum-seed= out-format= log-file= log-file-format= password-file= early-input="
    " M|remote-option= write-batch= only-write-batch= read-batch= protocol= iconv= outbuf= stderr= copy-as="
    " stop-after= stop-at= config= dparam= v|verbose z|compress h|human-readable P progress partial"
    " compress-threads= confine-root= u|update c|checksum q|quiet b|backup"
)
_CLOUD = Options(
    "r|R|recursive n|dryrun|dry-run profile= region= endpoint-url= exclude= include= acl= content-type="
    " cache-control= storage-class= project= config="
)
_CLOUD_VERBS = frozenset({"cp", "mv", "sync", "rsync", "copy", "copyto", "move"})
_MOST_WORDS_BEFORE_A_VERB = 2


def is_remote(word: str) -> bool:
    """Whether a copier takes `word` for a place on another host, in a bucket or in a container."""
    return bool(_REMOTE.match(word))


def _names_contents(source: str) -> bool:
    """Whether `source` is a folder with no name of its own, so that what it holds is copied."""
    return basename(source) in (".", "..", "")


def _name_at_target(source: Arg) -> Arg:
    if _names_contents(source):
        return arg(UNKNOWN, source.span)
    if is_remote(source) or FOUND in source:
        name = basename(_REMOTE.sub("", source, count=1)) if is_remote(source) else basename(source)
        return arg(name.removeprefix(FOUND) or UNKNOWN, source.span)
    return last_name(source)


def _landings(sources: list[Arg], target: Arg, is_folder: bool, is_recursive: bool) -> Iterator[Touch]:
    """What a copy overwrites. Unless it is surely a folder, the target may be a file or a folder."""
    if not (is_folder or len(sources) > 1 or target.endswith("/") or _names_contents(target)):
        yield Touch(Access.OVERWRITE, target)
    for source in sources:
        yield Touch(Access.OVERWRITE, inside(target, _name_at_target(source)), is_recursive)


def _sources_and_target(parsed: Parsed) -> tuple[list[Arg], Arg | None]:
    if folder := parsed.last("--target-directory"):
        return parsed.operands, folder
    if len(parsed.operands) < 2:
        return [], None
    return parsed.operands[:-1], parsed.operands[-1]


def _placed(parsed: Parsed, is_recursive: bool, replaces: bool) -> Iterator[Touch]:
    """What the coreutils do at their target. A program that `replaces` nothing can still add a file."""
    sources, target = _sources_and_target(parsed)
    if target is None:
        return
    if parsed.first("--no-target-directory"):
        touches = [Touch(Access.OVERWRITE, target, is_recursive)]
    elif parsed.first("--parents"):
        touches = [Touch(Access.OVERWRITE, inside(target, name), is_recursive) for name in sources]
    else:
        touches = list(_landings(sources, target, bool(parsed.first("--target-directory")), is_recursive))
    for touch in touches:
        yield touch if replaces else touch._replace(access=Access.EDIT)
    if parsed.first("-b", "--backup", "--suffix"):
        yield from _backups(touches, parsed)


def _backups(touches: Iterable[Touch], parsed: Parsed) -> Iterator[Touch]:
    """The old backups that new ones replace. Those below a folder go with the folder."""
    for touch in touches:
        yield Touch(Access.OVERWRITE, suffixed(touch.word, parsed.last("--suffix") or "~"))


def _clobbers(parsed: Parsed) -> bool:
    """Of the options that say whether to replace a file, the last one counts."""
    choices = [name for name in parsed.given if name in ("--no-clobber", "--force", "--interactive")]
    return choices[-1:] != ["--no-clobber"] and parsed.last("--update") not in ("none", "none-fail")


def _cp(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    sources, target = _sources_and_target(parsed)
    if target in _SHOWN:
        return each(Access.READ, sources)
    return _placed(parsed, bool(parsed.first("--recursive", "--archive")), _clobbers(parsed))


def _mv(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    sources, target = _sources_and_target(parsed)
    yield from each(Access.DELETE if target == "/dev/null" else Access.MOVE, sources, is_recursive=True)
    # A move never merges folders, so it replaces nothing below its target.
    yield from _placed(parsed, is_recursive=False, replaces=_clobbers(parsed))


def _ln(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    replaces = bool(parsed.first("--force", "--interactive"))
    if len(parsed.operands) == 1 and not parsed.first("--target-directory"):
        yield Touch(Access.OVERWRITE if replaces else Access.EDIT, last_name(parsed.operands[0]))
    yield from _placed(parsed, is_recursive=False, replaces=replaces)


def _install(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    if parsed.first("--directory"):
        return each(Access.EDIT, parsed.operands)
    return _placed(parsed, is_recursive=False, replaces=True)


def _transfer(operands: list[Arg], is_recursive: bool) -> Iterator[Touch]:
    """A copy in which either side may be remote. What leaves this host counts as read."""
    if len(operands) < 2:
        return
    *sources, target = operands
    if is_remote(target) or target in _SHOWN:
        yield from each(Access.READ, (word for word in sources if not is_remote(word)), is_recursive)
    else:
        yield from _landings(sources, target, is_folder=False, is_recursive=is_recursive)


def _scp(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    return _transfer(parsed.operands, bool(parsed.first("--recursive")))


def _as_contents(source: Arg) -> Arg:
    return arg(f"{source.rstrip('/')}/.", source.span)


def _rsync(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    if parsed.first("--dry-run", "--list-only") or len(parsed.operands) < 2:
        return
    *written, target = parsed.operands
    # A trailing slash means a folder's contents. With these options, the names at the target are not shown.
    hides_names = parsed.first("--relative", "--files-from") and not is_remote(target)
    sources = [_as_contents(word) if word.endswith("/") or hides_names else word for word in written]
    is_recursive = bool(parsed.first("--recursive", "--archive", "--dirs"))
    touches = list(_transfer([*sources, target], is_recursive))
    for touch in touches:
        only_adds = touch.access is Access.OVERWRITE and parsed.first("--ignore-existing")
        yield touch._replace(access=Access.EDIT) if only_adds else touch
    if parsed.first("--backup", "--backup-dir") and not is_remote(target):
        yield from _rsync_backups(touches, target, parsed)
    if parsed.first("--remove-source-files"):
        yield from each(Access.MOVE, (word for word in written if not is_remote(word)), is_recursive)
    if parsed.first("--delete") and not is_remote(target):
        for source in sources:
            mirror = target if _names_contents(source) else inside(target, _name_at_target(source))
            yield Touch(Access.DELETE, mirror, is_recursive=True)


def _rsync_backups(touches: list[Touch], target: Arg, parsed: Parsed) -> Iterator[Touch]:
    folder = parsed.last("--backup-dir")
    if folder is None:
        yield from _backups(touches, parsed)
    else:
        place = folder if folder.startswith("/") else inside(target, folder)
        yield Touch(Access.OVERWRITE, inside(place, arg(UNKNOWN, folder.span)), is_recursive=True)


def _cloud(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    """`aws s3 cp`, `gsutil rsync`, `rclone copy` and their like."""
    leading = parsed.operands[: _MOST_WORDS_BEFORE_A_VERB + 1]
    verb = next((word for word in leading if word in _CLOUD_VERBS), None)
    if verb is None or parsed.first("--dry-run"):
        return
    operands = parsed.operands[leading.index(verb) + 1 :]
    if len(operands) > 1 and (verb not in ("cp", "mv") or parsed.first("--recursive")):
        operands = [*map(_as_contents, operands[:-1]), operands[-1]]
    if any(map(is_remote, operands)) or verb != "cp":
        yield from _transfer(operands, is_recursive=True)


USAGES = {
    "cp": Usage(_CP, _cp, READS | WRITES),
    "mv": Usage(_MV, _mv, ANYTHING - READS),
    "ln": Usage(_LN, _ln, WRITES),
    "install": Usage(_INSTALL, _install, WRITES),
    "scp": Usage(_SCP, _scp, READS | WRITES),
    "rsync": Usage(_RSYNC, _rsync, ANYTHING, has_more_options=True),
    **dict.fromkeys(
        ("aws", "gsutil", "gcloud", "rclone", "s3cmd"),
        Usage(
            _CLOUD,
            _cloud,
            READS | WRITES,
            has_more_options=True,
            changes_with=re.compile("cp|mv|sync|copy|move"),
        ),
    ),
}
