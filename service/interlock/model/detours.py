"""Where a step runs if an earlier `cd` has failed."""

import posixpath

from msgspec import Struct

from interlock.model.paths import resolve
from interlock.model.text import UNKNOWN, Arg, escape_globs, pattern_of, with_pattern


class Detour(Struct, frozen=True, gc=False):
    """After `cd build; make; cd ..` in `/p`, the shell is in `/p` or, if `/p/build` is missing, in `/`."""

    missing: str
    """The folder that could not be entered. If it is there, this detour is not taken. Empty if not known."""
    cwd: str
    """Where the shell is then. It may be unknown."""
    intended_cwd: str
    """Where the shell is if every `cd` has succeeded."""

    def moved(self, path: Arg) -> Arg:
        """What an absolute path comes to on this detour, taking it to have been typed as a relative one."""
        if UNKNOWN in self.intended_cwd or not path.startswith("/"):
            return path
        text = resolve(self.cwd, _relative(path, self.intended_cwd))
        relative_pattern = _relative(pattern_of(path), escape_globs(self.intended_cwd))
        return with_pattern(text, resolve(escape_globs(self.cwd), relative_pattern), path.span)


def _relative(path: str, folder: str) -> str:
    if path.startswith(f"{folder}/"):  # Most do, and `relpath` is slow.
        return path[len(folder) + 1 :]
    return posixpath.relpath(path, folder)
