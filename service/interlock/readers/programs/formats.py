"""Lines that sed, awk or git make from a template, such as `:BRANCH` or `git branch -D BRANCH`."""

import re

from interlock.model.text import UNKNOWN, Arg
from interlock.readers.programs.options import Options

_SED = Options("e|expression= f|file= i|in-place? l|line-length=")
_AWK = Options("F= v= f=")
_PART = r"(?:\\.|(?!\1)[^\\\n]){0,1024}+"
_SUBSTITUTE = re.compile(rf"\bs([^\w\s\\]){_PART}\1({_PART})\1")
_STRING = r'"(?:[^"\\\n]|\\.){0,1024}+"'
_PRINT = re.compile(rf'\bprintf?[ (]*+((?:{_STRING}|[^";}}|>\n]){{1,256}}+)(\|\s*{_STRING})?')
_GIT_FORMAT = re.compile(r"--(?:format|pretty)=(?:t?format:)?(.*)", re.DOTALL)
_MATTERS = re.compile(rf"[:+-]|[\w./-]+ [^\n]*{UNKNOWN}")
"""It starts as a refspec, an option or a command does. Other lines are as good as unknown."""


def edited_lines(program: str, args: list[Arg]) -> list[str]:
    """Some of the lines that sed or awk may print."""
    if program.endswith("sed"):
        parsed = _SED.parse(args)
        scripts = "\n".join(parsed.all("--expression") or parsed.operands[:1])
        texts = (re.sub(r"\\[0-9]|&", UNKNOWN, found[2]) for found in _SUBSTITUTE.finditer(scripts))
        lines = [text.replace("\\", "") + UNKNOWN for text in texts]
    else:
        lines = [line for line, _ in awk_prints("".join(_AWK.parse(args).operands[:1]))]
    return [f"{line}\n" for line in lines[:16] if _MATTERS.match(line)]


def awk_prints(code: str) -> list[tuple[str, str]]:
    """The first line of what each `print` prints, and the quoted command that it is piped to, if any."""
    prints = []
    for printed, piped in _PRINT.findall(code):
        first, *strings = re.split(f"({_STRING})", printed)
        text = UNKNOWN * bool(first) + "".join(each[1:-1] + UNKNOWN for each in strings[::2])
        line = re.sub(r"%[-0-9.]*[sd]", UNKNOWN, text).partition("\\n")[0].replace("\\", "")
        prints.append((line, piped.strip('|" \n')))
    return prints


def git_line(argv: list[Arg]) -> str | None:
    for word in argv:
        if found := _GIT_FORMAT.match(word):
            line = re.sub(r"%(?:\([^()]*\)|\w+)", UNKNOWN, found[1])
            return f"{line}\n" if _MATTERS.match(line) else None
    return None
