"""Passing plain text whose every command is known to be harmless."""

import re
from functools import lru_cache

from interlock.model.paths import home_of, project_of
from interlock.model.requests import Request
from interlock.policy.needs import flattened
from interlock.policy.prefilter.paths import PathWatch
from interlock.policy.prefilter.plain_text import plain_commands, writes_file
from interlock.policy.rule_set import ANY_SUBCOMMAND, RuleSet
from interlock.readers.programs import access
from interlock.readers.programs.git.options import BUILTINS
from interlock.readers.programs.git.reading import is_git
from interlock.readers.programs.outputs import WRITES_FILES
from interlock.readers.shell.evaluate.builtins import STATE_BUILTINS
from interlock.readers.shell.evaluate.reader import EVALUATORS, is_modelled

_LONGEST_TEXT = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_KEYWORDS = (
    "if then else elif fi for do done while until case esac function select coproc time builtin command"
)
_ZSH = "repeat foreach end noglob nocorrect emulate setopt - ."
_SHELL_WORDS = frozenset({*_KEYWORDS.split(), *_ZSH.split(), *STATE_BUILTINS, *EVALUATORS})
_GIT_VERB = re.compile(r"(?: -C [\w./~-]+| --no-pager)* ([a-z-]+)(?![^\s])")
_GIT_RUNS = re.compile(
    r"^(?:rebase|difftool|submodule|bisect|filter-branch|for-each-repo|config|remote)\b| --(?:ex|rec|up)"
)
_PLAIN_FOLDER = re.compile(r" +[\w./~][\w./-]* *")
_CHANGES_ONLY_NAMED = frozenset("sed tee rm rmdir touch mkdir cp mv chmod".split())
"""The programs that change files, but only those whose names are among their arguments."""
_NEVER_NEEDS_DISK = frozenset(
    BUILTINS
    - set(
        "push checkout switch reset restore rm mv stash branch tag worktree merge cherry-pick revert am"
        " pull fetch clean read-tree checkout-index sparse-checkout apply".split()
    )
)


class Prefilter:
    def __init__(self, rules: RuleSet, *, protects_branches: bool) -> None:
        self._rules = rules
        self._protects_branches = protects_branches
        guarded = [each for matcher in rules.matchers for each in matcher.paths]
        self._read_paths = PathWatch(
            p for each in guarded if each.programs is access.READERS for p in each.patterns.included
        )
        self._all_paths = PathWatch(p for each in guarded for p in each.patterns.included)
        self._is_quiet_folder = lru_cache(maxsize=1_024)(self._is_quiet_folder_)

    def passes(self, text: str, request: Request, sees_disk: bool) -> bool:
        if len(text) > _LONGEST_TEXT or "\r" in text or "\0" in text:
            return False
        home = self._is_quiet_folder(request.cwd, request.project, request.home)
        if home is None:
            return False
        has_written, is_piped = False, False
        for program, arguments, _, tag, after_tag, separator, rest in plain_commands(text):
            if rest:
                return False
            arguments += after_tag
            flat = flattened(arguments)
            if "~" in flat:
                flat = re.sub(r"~(?<![\w}^]~)(?=/|\s|$)", lambda _: home, flat)
            has_input = has_written or is_piped or bool(tag) or "<" in arguments
            if ">" in arguments and writes_file(arguments):
                has_written = True
                if (
                    sees_disk
                    or self._all_paths.may_be_named_in(flat)
                    or self._meets(">", f"{program} {flat}", True)
                ):
                    return False
            if "<" in arguments and (self._read_paths.may_be_named_in(flat) or self._meets("<", flat, True)):
                return False
            if "/" in program and (sees_disk or has_written):
                return False
            name = program.rpartition("/")[2].lower().removesuffix(".exe")
            if not self._is_harmless(name, arguments, flat, has_input, sees_disk):
                return False
            has_written |= name in WRITES_FILES
            is_piped = separator == "|"
        return True

    def _is_quiet_folder_(self, cwd: str, project: str, home: str) -> str | None:
        home = home or home_of(project_of(project or cwd))
        folder = flattened(project_of(cwd or project))
        if self._all_paths.may_be_named_in(folder) or (flattened(home) + "/").startswith(folder + "/"):
            return None
        return flattened(home)

    def _is_harmless(self, name: str, arguments: str, flat: str, has_input: bool, sees_disk: bool) -> bool:
        if name == "cd":
            return bool(_PLAIN_FOLDER.fullmatch(arguments)) and not self._all_paths.may_be_named_in(flat)
        if name in _SHELL_WORDS or is_modelled(name) or name.startswith("mkfs"):
            return False
        if is_git(name):
            verb = _GIT_VERB.match(arguments)
            if name != "git" or not verb or verb[1] not in BUILTINS or _GIT_RUNS.search(verb[1] + flat):
                return False
            if sees_disk and verb[1] not in _NEVER_NEEDS_DISK:
                return False
            if self._protects_branches and verb[1] in ("push", "send-pack"):
                return False
            return not self._meets("git", flat, not has_input, [verb[1]])
        if name in access.WRITERS:
            if name not in _CHANGES_ONLY_NAMED or (sees_disk and name in access.DESTROYERS):
                return False
            if self._all_paths.may_be_named_in(flat):
                return False
        elif name in access.READERS and self._read_paths.may_be_named_in(flat):
            return False
        if name not in self._rules.index:
            return "git" not in flat.split()
        return not self._meets(name, flat, not has_input)

    def _meets(self, program: str, flat: str, shows_input: bool, words: list[str] | None = None) -> bool:
        by_word = self._rules.index.get(program, {})
        for word in [ANY_SUBCOMMAND, *(words or flat.split())]:
            for matcher in by_word.get(word, ()):
                if not matcher.paths and self._rules.need(matcher).is_met(flat, shows_input=shows_input):
                    return True
        return False
