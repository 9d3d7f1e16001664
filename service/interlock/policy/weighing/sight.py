"""What may be looked up on the disk, and how far what is found there can be trusted."""

import re
from functools import cached_property
from itertools import takewhile

from interlock.model.effects import Run, Step
from interlock.model.facts import Answer, CannotTell, Question
from interlock.model.paths import SOME_HOME, is_temp, project_of
from interlock.model.requests import Command
from interlock.model.text import UNKNOWN
from interlock.policy.examination import Examination

ASSUMED_FOLDER = "the agent does not say in which folder it runs"

_MOST_QUESTIONS = 2_000
_HIDDEN_GLOBS = re.compile(r"dotglob|glob_?dots|GLOBIGNORE", re.IGNORECASE)
_NAMES_HOME = re.compile(r"(?<![\w^}@])~|HOME\b|\bcd\s*(?:[;&|\n]|\Z)")
_REDIRECTING_VARIABLE = re.compile(
    r"GIT_(?:INDEX_FILE|COMMON_DIR|NAMESPACE|OBJECT_DIRECTORY|CEILING_DIRECTORIES|\w+_PATHSPECS"
    r"|CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM))|HOME|XDG_CONFIG_HOME"
)
_REDIRECTING_OPTION = re.compile(r"--(?:\w+-pathspecs|namespace.*|bare)")
_HARMLESS_SETTING = re.compile(
    r"(?:alias|pager|credential|sequence|push|pull|remote|branch|url|protocol|help|gc|clean|diff|merge)\..*"
    r"|core\.(?:editor|pager|sshcommand|askpass|hookspath|fsmonitor|quotepath)|rebase\.auto(?:squash|stash)"
)
"""Settings that do not change what a look at the disk would find."""


class Sight:
    def __init__(self, examination: Examination) -> None:
        self._examination = examination
        self._request = request = examination.request
        self.project = project_of(request.project or request.cwd)
        self.spares_temp = not is_temp(self.project)
        """Whether temp folders are scratch. They are not to a project that is in one."""
        self.cwd_is_assumed = request.cwd_is_assumed
        self.unanswered = 0
        """How many times the disk had no answer yet."""
        self._text = request.action.text if isinstance(request.action, Command) else ""

    @cached_property
    def globs_match_hidden(self) -> bool:
        return bool(_HIDDEN_GLOBS.search(self._text))

    @cached_property
    def _uses_guessed_home(self) -> bool:
        return not self._request.home and bool(_NAMES_HOME.search(self._text))

    def ask(self, question: Question) -> Answer | None:
        """The disk's answer, or None while there is none yet."""
        examination = self._examination
        facts = examination.facts or {}
        if question not in facts and len(facts) + len(examination.questions) >= _MOST_QUESTIONS:
            return CannotTell("it names too many places", is_past_limit=True)
        answer = examination.ask(question)
        if answer is None:
            self.unanswered += 1
        return answer

    def can_look_at(self, path: str) -> bool:
        return path.startswith("/") and UNKNOWN not in path and not path.startswith(SOME_HOME)

    def doubt(self, path: str, step: Step) -> str:
        """Why `path` must not be looked up on this disk, or nothing if it may."""
        if step.is_remote:
            return "it runs on another host or in a container"
        if not self.can_look_at(path):
            return "its folder is not known"
        script_names_home = step.script and not self._request.home and _NAMES_HOME.search(step.script.text)
        if self._uses_guessed_home or script_names_home:
            return "the agent's home folder is not known"
        return ""

    def git_doubt(self, run: Run) -> str:
        """Why the repository in the run's folder may not be the one that git sees, or not as git sees it."""
        if doubt := self.doubt(run.cwd, run.step):
            return doubt
        changes = [name for name in run.env if _REDIRECTING_VARIABLE.fullmatch(name)]
        global_options = takewhile(lambda word: not run.operands or word is not run.operands[0], run.argv)
        changes += (word for word in global_options if _REDIRECTING_OPTION.fullmatch(word))
        changes += (key for key in run.config if not _HARMLESS_SETTING.fullmatch(key))
        if changes and run.program == "git":
            return f"`{changes[0].replace(UNKNOWN, '*')}` changes what git sees"
        return ""
