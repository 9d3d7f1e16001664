"""Passing a call that is plainly harmless."""

from functools import lru_cache

from interlock.model.effects import Access
from interlock.model.paths import home_of, project_of
from interlock.model.requests import Command, Dialect, Request, ToolCall
from interlock.policy.prefilter.place import Place
from interlock.policy.prefilter.profiles.choosing import Profiles
from interlock.policy.prefilter.texts import passes_text
from interlock.policy.rule_set import RuleSet
from interlock.policy.tool_matching import names_tool
from interlock.readers.tools import use_of

_PLAIN_DIALECTS = (None, Dialect.BASH, Dialect.ZSH)
_KEPT_HOMES = 64
_KEPT_FOLDERS = 4_096
_KEPT_TOOLS = 1_024
_REDIRECT_FOR = {Access.READ: "<", Access.EDIT: ">", Access.OVERWRITE: ">"}


class Prefilter:
    def __init__(self, rules: RuleSet, *, protects_branches: bool) -> None:
        self._rules = rules
        self._protects_branches = protects_branches
        self._profiles = lru_cache(maxsize=_KEPT_HOMES)(self._new_profiles)
        self._has_rule = lru_cache(maxsize=_KEPT_TOOLS)(self._is_named_by_rule)
        self._place = lru_cache(maxsize=_KEPT_FOLDERS)(self._new_place)

    def passes(self, request: Request, sees_disk: bool) -> bool:
        action, place = request.action, self._place(request.cwd, request.project, request.home)
        if isinstance(action, Command):
            return action.dialect in _PLAIN_DIALECTS and passes_text(action.text, place, sees_disk)
        return self._passes_tool_call(action, request, place.profiles, sees_disk)

    def compile(self, samples: list[str]) -> None:
        """Do now what the first calls would. RE2 builds its tables as it goes, so it is given some text."""
        profiles = self._profiles("")
        profiles.compile()
        for text in samples:
            self.passes(Request(Command(text)), sees_disk=False)
            profiles.guarded.any_path.found_in(text.lower())
            profiles.guarded.read_path.found_in(text.lower())

    def _passes_tool_call(
        self, call: ToolCall, request: Request, profiles: Profiles, sees_disk: bool
    ) -> bool:
        if self._has_rule(call.tool):
            return False
        use = use_of(request)
        if not use.is_plain or (use.command and not self.passes(use.command, sees_disk)):
            return False
        for effect in use.files:
            redirect = _REDIRECT_FOR.get(effect.access)
            may_lose_work = sees_disk and effect.access is Access.OVERWRITE
            if not (redirect and profiles.of(redirect).is_harmless(effect.path, "", may_lose_work)):
                return False
        return True

    def _is_named_by_rule(self, tool: str) -> bool:
        return any(names_tool(rule, tool) for rule in self._rules.tool_rules)

    def _new_place(self, cwd: str, project: str, home: str) -> Place:
        root = project_of(project or cwd)
        home = project_of(home) if home else home_of(root)
        profiles = self._profiles("" if home_of(home) == home else home)
        return Place(profiles, root, home, project_of(cwd or project))

    def _new_profiles(self, unusual_home: str) -> Profiles:
        return Profiles(self._rules, unusual_home, protects_branches=self._protects_branches)
