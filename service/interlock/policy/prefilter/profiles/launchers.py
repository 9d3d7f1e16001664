"""The profiles of programs that can start others."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from interlock.model.text import UNKNOWN
from interlock.policy.needs import flattened
from interlock.policy.prefilter.profiles.profile import ONLY_PIPED, Profile
from interlock.policy.prefilter.profiles.python_code import opened_files
from interlock.policy.prefilter.profiles.ruled import Guarded, Ruled
from interlock.readers.programs.inline import LANGUAGES
from interlock.readers.programs.launching import may_launch

_ONLY_CODE = re.compile(r""" -[ce] (?:'(?P<single>[^']*+)'|"(?!\$)(?P<double>(?:[^"\\]++|\\.)*+)")(?![^ ])""")
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r"""\\([$`"\\])""")
_CODE_IS_INPUT = re.compile(r" *\Z| -(?![^ ])")
_MAY_RUN_ITS_INPUT = re.compile(r"\A(?! +[\w./][\w./-]*+(?![^ ]))| -(?![^ ])|-f|/dev/(?!null)|/proc/")
"""Unless a launcher starts with an operand, and has no name for its input, that may be code."""
_AWK_PROGRAM = re.compile(r"""(?: -F ?(?:[^\s'"\\]++|'[^']++'))? '[^-']""")

KnownProfile = Callable[[str], Profile | None]
"""The profile of a program, unless neither a rule nor a reader has anything to say about it."""


class Launcher(Ruled):
    """Any of its words may be a program that it starts, with any of the rest."""

    def __init__(self, name: str, guarded: Guarded, known: KnownProfile, *, may_be_script: bool) -> None:
        super().__init__(name, guarded, may_be_script=may_be_script)
        self._known = known

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        if self._may_start(arguments, fed, sees_disk):
            return False
        return self.meets_no_rule(arguments, fed, sees_disk)

    meets_no_rule = Ruled.is_harmless

    def _may_start(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        """Whether it may start something that matters, or ask the disk."""
        flat = flattened(arguments)
        if fed and (fed != ONLY_PIPED or _MAY_RUN_ITS_INPUT.search(flat)):
            return True
        return may_launch(self._name, flat, sees_disk, partial(self._matters, arguments, fed, sees_disk))

    def _matters(self, arguments: str, fed: str, sees_disk: bool, word: str) -> bool:
        profile = self._known(word)
        if profile is None:
            return False
        if isinstance(profile, Launcher) or profile.writes_known_text:
            return True
        if word == "git" and arguments.startswith(" git "):
            return not profile.is_harmless(arguments.removeprefix(" git"), fed, sees_disk)
        # The empty word keeps the launcher's first argument from being taken for a subcommand.
        return not profile.is_harmless(f" ''{arguments}", fed, sees_disk)


class Awk(Launcher):
    def _may_start(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        if not _AWK_PROGRAM.match(arguments) or " -e" in arguments or " --" in arguments:
            return super()._may_start(arguments, fed, sees_disk)
        # Its program is an argument, so its input is only data. A `>=` compares, and redirects nothing.
        return LANGUAGES["awk"].may_act(flattened(arguments).replace(">=", ""), sees_disk)


class Interpreter(Launcher, ABC):
    """It runs code that is an argument, a heredoc, or a file that the call has written."""

    _code_option: str

    @abstractmethod
    def _may_matter(self, code: str, sees_disk: bool) -> bool: ...

    def _may_start(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        code = _ONLY_CODE.match(arguments)
        if code and arguments.startswith(self._code_option):
            has_more_options = " -" in flattened(arguments[code.end() :])
            text = code["single"] or _ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", code["double"] or "")
            return has_more_options or self._may_matter(text, sees_disk)
        if not fed or UNKNOWN in fed:
            return super()._may_start(arguments, fed, sees_disk)
        if self._may_matter(fed, sees_disk):
            return True
        return not _CODE_IS_INPUT.match(arguments) and super()._may_start(arguments, ONLY_PIPED, sees_disk)


class Node(Interpreter):
    _code_option = " -e"

    def _may_matter(self, code: str, sees_disk: bool) -> bool:
        return LANGUAGES["node"].has_words(code)


class Python(Interpreter):
    _code_option = " -c"

    def _may_matter(self, code: str, sees_disk: bool) -> bool:
        if not LANGUAGES["python"].has_words(code):
            return False
        paths = opened_files(code)
        if not paths:
            return paths is None
        redirects = filter(None, map(self._known, "<>"))
        return not all(each.is_harmless(f" {' '.join(paths)}", "", sees_disk) for each in redirects)
