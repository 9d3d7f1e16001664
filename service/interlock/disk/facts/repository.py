"""A repository, as the installed git sees it from one folder."""

import os
import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from interlock.disk.git import Deadline, Git, GitError, as_input, records, side_by_side

WHOLE_TREE = ":/"
"""The pathspec that means every file."""

_WHERE_IT_IS = ("--is-inside-work-tree", "--absolute-git-dir", "--git-common-dir", "--show-cdup")
_WHAT_HEAD_IS = ("--symbolic-full-name", "--quiet", "--verify", "HEAD")
_TRUE = ("true", "yes", "on", "1")


class Repository:
    """Making one raises `GitError` if the folder is in no repository."""

    def __init__(self, git: Git) -> None:
        self.git = git
        printed, _ = side_by_side(
            lambda: git.run("rev-parse", *_WHERE_IT_IS, *_WHAT_HEAD_IS, may_fail=True),
            lambda: git.config,  # Nearly every look needs it next.
        )
        in_work_tree, self.git_folder, common_folder, *rest = records(printed)
        self.common_folder = os.path.normpath(os.path.join(git.folder, common_folder))
        self.has_work_tree = in_work_tree == "true"
        self.root = self.git_folder
        """The top of the work tree or, where there is none, the git folder."""
        if self.has_work_tree:
            self.root = os.path.normpath(os.path.join(git.folder, rest.pop(0)))
        self.full_listings: dict[tuple[str, ...], bytes] = {}
        """The status with every kind of file, by the pathspecs for which it was read."""
        self.unwatched_entries: dict[tuple[str, ...], list[tuple[bytes, bytes, bytes]]] = {}
        """The mode, id and name of each index entry that the status passes over, by those pathspecs too."""
        self._head_names = [line for line in rest if line == "HEAD" or line.startswith("refs/")]

    @cached_property
    def head_ref(self) -> str:
        """The full name of the branch that is checked out, or `HEAD` if none is."""
        # A branch that has no commit yet takes another question.
        return (self._head_names or records(self.git.run("symbolic-ref", "HEAD")))[0]

    def paused_rebase(self) -> tuple[str, bool]:
        """`Setup.paused_rebase` and `has_autostash`, from the files that git's own shell prompt reads."""
        for name in ("rebase-merge", "rebase-apply"):
            folder = Path(self.git_folder, name)
            if (folder / "head-name").is_file():
                ref = os.fsdecode((folder / "head-name").read_bytes()).strip()
                return ref if ref.startswith("refs/heads/") else "HEAD", (folder / "autostash").exists()
        return "", False

    def is_enabled(self, key: str) -> bool:
        return self.git.config.get(key, ["false"])[-1].lower() in _TRUE

    def refs(self, *patterns: str) -> dict[str, str]:
        """The id of each ref that matches, by its full name."""
        lines = records(self.git.run("for-each-ref", "--format=%(refname) %(objectname)", "--", *patterns))
        return dict(line.split(" ") for line in lines)

    def ids(self, names: Iterable[str]) -> dict[str, str]:
        """The object id of each name that has one. Names go in as data, so none is taken for an option."""
        asked = [name for name in dict.fromkeys(names) if "\n" not in name]
        if not asked:
            return {}
        lines = records(self.git.run("cat-file", "--batch-check=%(objectname)", stdin=as_input(asked)))
        # Git answers any other name with that name and a word, such as "missing".
        return {name: line for name, line in zip(asked, lines, strict=True) if " " not in line}

    def commit_ids(self, revisions: Iterable[str]) -> dict[str, str]:
        """The commit that each revision names, if it names one."""
        found = self.ids(f"{revision}^{{commit}}" for revision in revisions if revision)
        return {name.removesuffix("^{commit}"): commit for name, commit in found.items()}

    def name_in(self, revision: str, path: str) -> str:
        """Git's name for what an absolute path holds in a revision."""
        return f"{revision}:{path[len(self.root) + 1 :]}"

    def absolute(self, path_from_root: str) -> str:
        return os.path.join(self.root, path_from_root.rstrip("/"))

    def pathspec(self, path: str) -> str:
        """The pathspec that means this absolute path, and all below it."""
        if path == self.root:
            return WHOLE_TREE
        magic = "top,literal,icase" if self.is_enabled("core.ignorecase") else "top,literal"
        return f":({magic}){path[len(self.root) + 1 :]}"


class Disk:
    """One look at the disk, with one deadline. It opens each repository once, though two threads share it."""

    def __init__(self, home: str, deadline: Deadline) -> None:
        self.deadline = deadline
        self._home = home
        self._gits: dict[str, Git] = {}
        self._repositories: dict[str, Repository] = {}
        self._opening = threading.Lock()

    def git(self, folder: str) -> Git:
        folder = os.path.realpath(folder)
        return self._gits.setdefault(folder, Git(folder, self.deadline, self._home))

    def repository(self, folder: str) -> Repository:
        if not os.path.isdir(folder):
            raise GitError(f"there is no folder {folder} yet")
        git = self.git(folder)
        with self._opening:
            if git.folder not in self._repositories:
                self._repositories[git.folder] = Repository(git)
        return self._repositories[git.folder]

    def work_tree(self, folder: str) -> Repository:
        repository = self.repository(folder)
        if not repository.has_work_tree:
            raise GitError(f"{folder} is in no work tree")
        return repository


def is_work_tree_root(folder: str) -> bool:
    entry = os.path.join(folder, ".git")
    return os.path.isfile(entry) or os.path.lexists(os.path.join(entry, "HEAD"))


def enclosing_root(folder: str) -> str | None:
    """The nearest work tree at or above `folder`, found without running git."""
    while not is_work_tree_root(folder):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder
