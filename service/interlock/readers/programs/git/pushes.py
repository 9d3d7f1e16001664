"""Which refs a push would update, by its words and by git's configuration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interlock.model.effects import Run
from interlock.model.facts import Setup
from interlock.model.text import UNKNOWN, Unresolved
from interlock.readers.programs.git.config import is_false

BRANCHES = "refs/heads/"
_EVERY_BRANCH = "refs/heads/*"
_UPSTREAM_MODES = ("upstream", "tracking")


@dataclass(frozen=True, slots=True)
class RefUpdate:
    source: str
    """The revision that is sent. It is empty for a deletion."""
    destination: str
    """The full name of the remote's ref. It may be partly unknown, or have a `*` that stands for any text."""
    setting: tuple[str, str] | None = None
    """The key and value of the setting that decides it, where the push's own words do not."""


def is_push(run: Run) -> bool:
    if run.program != "git" or "--dry-run" in run.options or "--help" in run.options:
        return False
    return run.operands[:1] in (["push"], ["send-pack"]) or run.operands[:2] == ["subtree", "push"]


class Push:
    """One run of `git push`.

    `setup` is None if the disk is not seen. `branch` is the one that is checked out: it is empty if none is,
    and may be unknown. `new_branches` are those that earlier steps make, or None if they are not known.
    """

    def __init__(
        self, run: Run, setup: Setup | None, branch: str, new_branches: Sequence[str] | None
    ) -> None:
        self._branches = None if setup is None or new_branches is None else [*setup.branches, *new_branches]
        self._options = run.options
        self._setup = setup
        self._branch = branch
        self._config = dict(setup.config) if setup else {}
        for key, values in run.config.items():
            self._config[key] = [*self._config.get(key, ()), *values]
        words = run.operands[2:] if run.operands[0] == "subtree" else run.operands[1:]
        self._refspecs: list[str] = list(words[1:])
        self.remote: str = words[0] if words else self._default_remote()
        if isinstance(self.remote, Unresolved) and not self.remote.quoted and not self._refspecs:
            self._refspecs = [UNKNOWN]  # The word may hold refspecs too.

    def _value(self, key: str) -> str:
        return self._config.get(key.lower(), [""])[-1]

    def _default_remote(self) -> str:
        keys = (f"branch.{self._branch}.pushremote", "remote.pushdefault", f"branch.{self._branch}.remote")
        names = [*self._options.get("--repo", ()), *map(self._value, keys), "origin"]
        return next(name for name in names if name)

    def _settings(self, name: str) -> list[tuple[str, str]]:
        """The remote's values for `remote.REMOTE.name`. If it is not known, those of every remote."""
        keys = [f"remote.{self.remote.lower()}.{name}"]
        if UNKNOWN in self.remote:
            keys = [key for key in self._config if key.startswith("remote.") and key.endswith(f".{name}")]
        return [(key, value) for key in keys for value in self._config.get(key, ())]

    def updates(self) -> list[RefUpdate]:
        mirror = next((each for each in self._settings("mirror")[-1:] if not is_false(each[1])), None)
        if mirror or "--mirror" in self._options:
            # It deletes branches that are not here, so the local ones do not bound it.
            return [RefUpdate(_EVERY_BRANCH, _EVERY_BRANCH, mirror)]
        if "--all" in self._options:
            return list(self._spelled_out(_EVERY_BRANCH))
        if "--stdin" in self._options:
            return [RefUpdate(UNKNOWN, UNKNOWN)]
        if self._refspecs or "--tags" in self._options:
            return list(self._named())
        if configured := self._settings("push"):
            return [update for setting in configured for update in self._spelled_out(setting[1], setting)]
        return list(self._by_default())

    def _named(self) -> Iterator[RefUpdate]:
        words = iter(self._refspecs)
        for word in words:
            name = word.removeprefix("+")
            if word == "tag":
                tag = f"refs/tags/{next(words, '')}"
                yield RefUpdate("" if "--delete" in self._options else tag, tag)
            elif "--delete" in self._options:
                yield RefUpdate("", _full_name(name))
            elif ":" in name or "*" in name or not (redirected := self._redirected(name)):
                yield from self._spelled_out(word)
            else:
                yield redirected

    def _redirected(self, name: str) -> RefUpdate | None:
        """Settings decide where a branch goes if its refspec does not say, though not where HEAD does."""
        ref = _full_name(name)
        for setting in self._settings("push"):
            source, _, destination = setting[1].removeprefix("+").partition(":")
            if mapped := _mapped(ref, _full_name(source), destination or source):
                return RefUpdate(name, _full_name(mapped), setting)
        return None if name in ("HEAD", "@") else self._to_upstream(ref.removeprefix(BRANCHES))

    def _to_upstream(self, branch: str) -> RefUpdate | None:
        mode = self._value("push.default")
        if mode not in _UPSTREAM_MODES and UNKNOWN not in mode:
            return None
        upstream = self._value(f"branch.{branch}.merge")
        if not upstream and (self._setup is None or branch not in self._setup.branches):
            upstream = UNKNOWN  # It may be a branch that this very command makes.
        if upstream in ("", BRANCHES + branch):
            return None
        return RefUpdate(BRANCHES + branch, _full_name(upstream), ("push.default", mode))

    def _by_default(self) -> Iterator[RefUpdate]:
        mode = self._value("push.default")
        if mode == "matching":
            yield from self._spelled_out(":", ("push.default", mode))
        elif self._setup is None:
            yield RefUpdate("HEAD", UNKNOWN)
        elif self._branch and mode != "nothing":
            yield self._to_upstream(self._branch) or RefUpdate("HEAD", BRANCHES + self._branch)

    def _spelled_out(self, refspec: str, setting: tuple[str, str] | None = None) -> Iterator[RefUpdate]:
        if refspec.startswith("^"):
            return  # It only takes refs away from the others.
        refspec = refspec.removeprefix("+")
        if refspec == ":":
            refspec = _EVERY_BRANCH
        source, colon, destination = refspec.rpartition(":")
        if not colon:
            source = refspec
        if destination in ("HEAD", "@"):
            if self._branch:
                yield RefUpdate(source, BRANCHES + self._branch, setting)
        elif "*" not in source:
            yield RefUpdate(source, _full_name(destination), setting)
        elif self._branches is None or "--prune" in self._options or not source.startswith(BRANCHES):
            yield RefUpdate(source, "*" if destination == "*" else _full_name(destination), setting)
        else:
            for branch in dict.fromkeys(self._branches):
                if mapped := _mapped(BRANCHES + branch, source, destination):
                    yield RefUpdate(BRANCHES + branch, mapped, setting)

    def tracking_ref(self, update: RefUpdate) -> str:
        """The local ref that records what the remote had at `update.destination`, if there is one."""
        for _, refspec in self._settings("fetch"):
            source, _, destination = refspec.removeprefix("+").partition(":")
            if mapped := _mapped(update.destination, source, destination):
                return mapped
        return ""


def _full_name(name: str) -> str:
    """A short name is taken for a branch, which is the cautious reading."""
    if name.startswith(("refs/", UNKNOWN)):
        return name
    if name.startswith(("heads/", "tags/")):
        return f"refs/{name}"
    return BRANCHES + name


def _mapped(ref: str, source: str, destination: str) -> str:
    """Where the refspec `source:destination` sends `ref`. It is empty if the refspec does not match."""
    prefix, star, suffix = source.partition("*")
    if not star:
        return destination if ref == source else ""
    if not (ref.startswith(prefix) and ref[len(prefix) :].endswith(suffix)):
        return ""
    return destination.replace("*", ref[len(prefix) :].removesuffix(suffix))
