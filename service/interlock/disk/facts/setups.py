"""A repository's configuration and branches."""

import os
import re
from contextlib import suppress

from interlock.disk.facts.repository import Disk, Repository, enclosing_root
from interlock.disk.git import GitError, records
from interlock.model.facts import Branch, CheckoutTarget, CurrentBranch, GitListing, GitSetup, Setup, Text
from interlock.readers.programs.git.listings import safe_to_run

_LONGEST_LISTING_BYTES = 256 << 10
_BRANCHES = "refs/heads/"
# The rest, such as a remote's address, may hold credentials and is of no use.
_WANTED_KEY = re.compile(
    r"alias\..+|push\.default|remote\.pushdefault|remote\..+\.(?:push|mirror|fetch)"
    r"|branch\..+\.(?:remote|pushremote|merge|rebase)|pull\.rebase|clean\.requireforce"
)


def setup(disk: Disk, question: GitSetup) -> Setup:
    # A folder that the call has yet to make gets its configuration from the nearest one above it.
    nearest = question.place
    while not os.path.isdir(nearest):
        nearest = os.path.dirname(nearest)
    git = disk.git(nearest)
    if nearest == question.place and enclosing_root(git.folder):
        with suppress(GitError):
            disk.repository(nearest)  # Opening it reads the configuration at the same time.
    config = {key.lower(): values for key, values in git.config.items() if _WANTED_KEY.fullmatch(key)}
    if nearest != question.place:
        return Setup(config)
    if "core.repositoryformatversion" not in git.config:  # Every repository sets this.
        return Setup(config, git.folder)
    repository = disk.repository(nearest)
    branches = tuple(ref.removeprefix(_BRANCHES) for ref in repository.refs(_BRANCHES))
    branch = _short_name(repository.head_ref)
    where = (git.folder, repository.root, repository.common_folder)
    return Setup(config, *where, branch, branches, *repository.paused_rebase())


def listing(disk: Disk, question: GitListing) -> Text:
    """Questions may come from a server, so the words are checked again here."""
    printed = disk.git(question.place).run(*safe_to_run(question.args))
    if len(printed) > _LONGEST_LISTING_BYTES:
        raise ValueError("git lists too many names")
    return Text(printed.decode())


def current_branch(disk: Disk, question: CurrentBranch) -> Branch:
    if not os.path.isdir(question.place) or enclosing_root(os.path.realpath(question.place)) is None:
        return Branch("")
    return Branch(_short_name(disk.repository(question.place).head_ref))


def checkout_target(disk: Disk, question: CheckoutTarget) -> Branch:
    repository = disk.repository(question.place)
    name = question.name
    if name == "-":
        name = "@{-1}"
    if name.startswith("@{-"):
        full_names = records(repository.git.run("rev-parse", "--symbolic-full-name", name))
        name = _short_name("".join(full_names)) or name
    found = repository.commit_ids([_BRANCHES + name, name])
    if _BRANCHES + name in found and re.search(r"[~^]|@\{", name) is None:
        return Branch(name, _BRANCHES + name)
    if name in found or "..." in name:
        return Branch("", name)
    if remote_branch := _branch_on_a_remote(repository, name):
        return Branch(name, remote_branch)
    return Branch("", is_path=os.path.lexists(os.path.join(repository.git.folder, name)))


def _branch_on_a_remote(repository: Repository, name: str) -> str:
    """The ref from which git would make a local branch of this name, if there is one."""
    refs = repository.refs(f"refs/remotes/*/{name}")
    return next((ref for ref in refs if ref.split("/", 3)[-1] == name), "")


def _short_name(ref: str) -> str:
    return ref.removeprefix(_BRANCHES) if ref.startswith(_BRANCHES) else ""
