"""Which commits a push, a rewrite or a deletion would drop."""

import os
import re
from collections.abc import Iterator

from dulwich.objects import Commit, ObjectID
from dulwich.objectspec import parse_commit, parse_object
from dulwich.refs import Ref
from dulwich.repo import Repo

from interlock.disk.facts.subject import Subject
from interlock.disk.facts.wording import Reassurance, counted, listing

_MOST_COMMITS = 1_000
_HEADS, _REMOTES = "refs/heads/", "refs/remotes/"


def at_stake(repo: Repo, gate: str, subject: Subject) -> Iterator[str]:
    history = _History(repo)
    match gate, subject.command:
        case "git.force-push" | "git.branch-delete-remote", "git push":
            yield from history.pushed_over(subject, deletes=gate == "git.branch-delete-remote")
        case "git.history-rewrite", "git commit":
            yield from history.rewritten([history.commit("HEAD")])
        case "git.history-rewrite", "git rebase":
            upstream = subject.operands[0] if subject.operands else history.upstream()
            bases = [] if "--root" in subject.options else [history.commit(upstream).id]
            tip = history.commit(subject.operands[1] if subject.operands[1:] else "HEAD")
            yield from history.rewritten(history.between(bases, [tip.id]))
        case "git.drop-ref", "git branch" if {"-D", "--delete"}.intersection(subject.options):
            deleted = [_HEADS + name for name in subject.operands]
            for name in subject.operands:
                yield from history.only_on(_HEADS + name, f"The branch {name}", deleted)
        case "git.destructive-reset", "git reset" if subject.operands:
            yield from history.left_behind(subject.operands[0])
        case "git.drop-ref", "git stash":
            entries = [os.fsdecode(entry.message) for entry in repo.read_reflog(Ref(b"refs/stash"))][::-1]
            yield from listing(f"The stash holds {counted(len(entries), 'change')}, newest first:", entries)


class _History:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._config = repo.get_config_stack()
        self._refs = {os.fsdecode(name): sha for name, sha in repo.refs.as_dict().items()}
        self._branch = os.fsdecode(repo.refs.follow(Ref(b"HEAD"))[0][-1]).removeprefix(_HEADS)

    def commit(self, revision: str) -> Commit:
        revision = re.sub(r"^@\{u(?:pstream)?\}", lambda _: self.upstream(), revision)
        revision = re.sub(r"^@(?!\{)", "HEAD", revision)
        return parse_commit(self._repo, parse_object(self._repo, os.fsencode(revision)).id)

    def between(self, bases: list[ObjectID], tips: list[ObjectID]) -> list[Commit]:
        walker = self._repo.get_walker(include=tips, exclude=bases, max_entries=_MOST_COMMITS)
        return [entry.commit for entry in walker]

    def upstream(self) -> str:
        remote = self._setting("origin", "branch", self._branch, "remote")
        return f"{_REMOTES}{remote}/{self._upstream_branch(self._branch)}"

    def pushed_over(self, subject: Subject, deletes: bool) -> Iterator[str]:
        remote, *refspecs = subject.operands or [self._push_remote()]
        mode = self._setting("simple", "push", "default")
        if not refspecs and (mode == "matching" or self._setting("", "remote", remote, "push")):
            return
        if {"--all", "--branches", "--mirror"}.intersection(subject.options):
            prefix = f"{_REMOTES}{remote}/"
            names = [ref.removeprefix(prefix) for ref in self._refs if ref.startswith(prefix)]
            refspecs = [
                name if _HEADS + name in self._refs else f":{name}" for name in names if name != "HEAD"
            ]
        targets = [_REMOTES + f"{remote}/{each.rpartition(':')[2].removeprefix(_HEADS)}" for each in refspecs]
        for refspec in refspecs or ["HEAD"]:
            source, _, target = refspec.removeprefix("+").partition(":")
            if mode in ("upstream", "tracking") and not (target or deletes):
                target = self._upstream_branch(self._branch if source == "HEAD" else source)
            target = (target or source).removeprefix(_HEADS)
            name = f"{remote}/{self._branch if target == 'HEAD' else target}"
            if _REMOTES + name not in self._refs or deletes != (not source or "--delete" in subject.options):
                continue
            if deletes:
                yield from self.only_on(_REMOTES + name, f"As last fetched, {name}", targets)
            elif dropped := self.between([self.commit(source).id], [self._refs[_REMOTES + name]]):
                yield from _listed(
                    f"As last fetched, {name} has {_count(dropped)} that this would drop:", dropped
                )
            else:
                yield Reassurance(f"As last fetched, {name} has no commit that this would drop.")

    def rewritten(self, commits: list[Commit]) -> Iterator[str]:
        if not commits:
            return
        remote_tips = [sha for ref, sha in self._refs.items() if ref.startswith(_REMOTES)]
        local = {commit.id for commit in self.between(remote_tips, [commits[0].id])}
        if pushed := [commit for commit in commits if commit.id not in local]:
            yield from _listed(f"It rewrites {_count(commits)}. Already pushed:", pushed)
        else:
            yield Reassurance(f"It rewrites {_count(commits)}, not pushed to any remote that was fetched.")

    def only_on(self, ref: str, name: str, deleted: list[str]) -> Iterator[str]:
        if ref not in self._refs:
            return
        if lost := self.between(self._tips_but([ref, *deleted]), [self._refs[ref]]):
            yield from _listed(f"{name} has {_count(lost)} that no other branch has:", lost)
        else:
            yield Reassurance(f"{name} has no commit that other branches lack.")

    def left_behind(self, revision: str) -> Iterator[str]:
        kept = [self.commit(revision).id, *self._tips_but([_HEADS + self._branch])]
        if lost := self.between(kept, [self.commit("HEAD").id]):
            yield from _listed(f"It leaves behind {_count(lost)} that no other branch has:", lost)

    def _tips_but(self, refs: list[str]) -> list[ObjectID]:
        branches = (ref for ref in self._refs.keys() - refs if ref.startswith((_HEADS, _REMOTES)))
        return [self._refs[ref] for ref in branches if not ref.endswith("/HEAD")]

    def _push_remote(self) -> str:
        fetched = self._setting("origin", "branch", self._branch, "remote")
        usual = self._setting(fetched, "remote", "pushDefault")
        return self._setting(usual, "branch", self._branch, "pushRemote")

    def _upstream_branch(self, branch: str) -> str:
        return self._setting(branch, "branch", branch, "merge").removeprefix(_HEADS)

    def _setting(self, default: str, *key: str) -> str:
        *section, name = map(os.fsencode, key)
        try:
            return os.fsdecode(self._config.get(tuple(section), name))
        except KeyError:
            return default


def _count(commits: list[Commit]) -> str:
    return counted(len(commits), "commit", at_least=len(commits) == _MOST_COMMITS)


def _listed(heading: str, commits: list[Commit]) -> Iterator[str]:
    lines = [
        b"%s %s (%s)" % (commit.id[:8], commit.message.partition(b"\n")[0], commit.author.partition(b" <")[0])
        for commit in commits
    ]
    return listing(heading, [os.fsdecode(line) for line in lines])
