"""Local work that a call would lose, and that a snapshot can save."""

import msgspec


class RepositoryStake(msgspec.Struct, frozen=True):
    """What a call would lose inside git."""

    work_tree: str
    """The absolute path of the work tree's root, or of a bare repository."""
    saves_index: bool = False
    """Whether staged content would be lost."""
    refs: tuple[str, ...] = ()
    """The full names of refs that would move or vanish. `HEAD` and `refs/stash` may be among them."""


class Stake(msgspec.Struct, frozen=True):
    """What to save before a call is allowed."""

    paths: tuple[str, ...] = ()
    """The absolute paths of files and links. A folder stands for all that is in it."""
    repositories: tuple[RepositoryStake, ...] = ()
    is_certain: bool = True
    """False if the targets are not known. Saving is then a precaution, whose failure holds nothing."""

    @property
    def is_empty(self) -> bool:
        return not (self.paths or self.repositories)


NO_STAKE = Stake()
