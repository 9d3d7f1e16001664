"""What the prefilter knows of a program, and the profiles of those that no rule names."""

import re

from interlock.model.text import UNKNOWN

ONLY_PIPED = f"{UNKNOWN}|"
"""What a program is fed by a pipe, in a call that has written no file."""


class Profile:
    """A program that must always be read in full. Its subclasses are for the others."""

    writes_known_text = False
    """Whether the readers follow what it puts in a file, so that a later command may be given that."""
    ignores_values = False
    """Whether it is harmless whatever the variables in its arguments hold."""
    is_prefix = False
    """Whether it may only set the scene for another command, as `timeout 5` and `A=1` do."""
    stands_alone = True
    """Whether it has no bearing on another command, being no prefix and writing no known text."""

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        """`arguments` is the plain text after the program's name.

        `fed` is all the text that the call may give it to read, by a pipe, a heredoc or a file that it wrote.
        """
        return False


class TakesText(Profile):
    """A program such as `echo`, which no rule names."""

    ignores_values = True

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        return True


class _OneForm(Profile):
    """A shell or one of its builtins, in the one form in which it has no bearing on later commands."""

    def __init__(self, form: str, *, reads_script: bool = False) -> None:
        self._has_form = re.compile(form).match
        self._reads_script = reads_script

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        if self._reads_script and (fed or sees_disk):
            return False
        return self._has_form(arguments) is not None


HARMLESS_FORMS: dict[str, Profile] = {
    "printf": _OneForm(r""" (?:'[^-']|"[^-"$]|[\w%])"""),  # Its option `-v` assigns.
    "set": _OneForm(r"(?: [-+][euxo]+| pipefail)+ *\Z"),
    "exit": _OneForm(r"(?: [0-9]+)? *\Z"),
    **dict.fromkeys(("source", "."), _OneForm(r" [\w./-]+/activate *\Z", reads_script=True)),
    **dict.fromkeys(("bash", "sh", "zsh"), _OneForm(r" [\w./][\w./-]*\.sh(?![^ ])", reads_script=True)),
}
