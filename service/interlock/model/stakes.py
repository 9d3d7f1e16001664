"""Local work that a call would lose, and that a snapshot can save."""

import msgspec


class RepositoryStake(msgspec.Struct, frozen=True):
    """What a call would lose inside git."""

    work_tree: str
    """The absolute path of the work tree's root, or of a bare repository."""
    saves_index: bool = False
    """Whether the call changes the index, so that an undo should put it back."""
    refs: tuple[str, ...] = ()
    """The full names of refs that would move or vanish. `HEAD` and `refs/stash` may be among them.

    `HEAD` stands for which branch is checked out, and for that branch too. A ref that does not exist
    yet is saved as absent, and an undo deletes it.
    """
    keeps: tuple[str, ...] = ()
    """Revisions that stay reachable after the call, such as `HEAD^` for an amend.

    Their history is left out of the snapshot, as is that of every ref which is not in `refs`.
    """
    moves_files: bool = False
    """Whether the call makes tracked files follow HEAD, as a hard reset or a rebase does.

    An undo then makes them follow HEAD back, so unchanged files need not be in `Stake.paths`.
    """
    commits: tuple[str, ...] = ()
    """The ids of commits that no ref holds. An undo brings each back as `refs/recovered/ID`."""


class Stake(msgspec.Struct, frozen=True):
    """What to save before a call is allowed."""

    paths: tuple[str, ...] = ()
    """The absolute paths of files and links. A folder stands for all that is in it.

    A path where nothing is yet is saved as absent, and an undo removes what it finds there.
    """
    repositories: tuple[RepositoryStake, ...] = ()
    is_certain: bool = True
    """False if the targets are not known. Saving is then a precaution, whose failure holds nothing."""
    left_out: tuple[str, ...] = ()
    """Absolute paths inside the folders of `paths` that need no saving, such as `node_modules`."""

    @property
    def is_empty(self) -> bool:
        return not (self.paths or self.repositories)


NO_STAKE = Stake()
