"""From the text of cmd to the programs that it would run. Its own commands become their Unix equivalents."""

import re
from dataclasses import dataclass, field, replace

from interlock.model.effects import Run, ScriptLine, Step
from interlock.model.text import DOWNLOADED, FOUND, UNKNOWN, Arg, arg, cover, is_unknown
from interlock.readers.follower import Follower
from interlock.readers.invocation import ASSIGNMENT, Invocation, shell_argv
from interlock.readers.windows import cmd_syntax
from interlock.readers.windows.cmd_files import FILE_COMMANDS
from interlock.readers.windows.cmd_syntax import Command, Group, Word
from interlock.readers.windows.host import Host, Origin

_VARIABLE = re.compile(
    r"%%?~([a-z]*)([a-z0-9])|%(\w[\w ()]{0,63})(:[^%]{0,64})?%|%%?(\w|\*)|!(\w{1,64})!", re.I
)
_SWITCHES = re.compile(r"(?:/[a-z?](?::[\w-]*)?)+", re.IGNORECASE)
_NAME_THEN_SWITCHES = re.compile(r"(@?[a-z]+)((?:/[a-z])+|\.\.|\\)", re.IGNORECASE)
_TESTS = ("exist", "defined", "errorlevel")
_MOST_STATES = 16

Parts = list[Word | Group]


@dataclass(frozen=True)
class _State:
    """One way in which the script may have run so far."""

    cwd: str
    variables: dict[str, str] = field(default_factory=dict)
    pushed: tuple[str, ...] = ()

    def with_variable(self, name: str, value: str) -> "_State":
        return replace(self, variables=self.variables | {name: value})


def follow_cmd(invocation: Invocation, follower: Follower) -> None:
    words = invocation.argv[1:]
    at = next((at for at, word in enumerate(words) if re.match(r"(?i)(?:/[a-z])*/{1,2}[ckr]", word)), None)
    if at is None:
        script = arg(invocation.stdin or "", cover(*invocation.argv, *invocation.upstream))
    else:
        attached = re.sub(r"(?i)\A(?:/[a-z])*?/{1,2}[ckr]", "", words[at])
        rest = [*([arg(attached, words[at].span)] if attached else []), *words[at + 1 :]]
        quoted = (f'"{word}"' if " " in word else word for word in rest)
        script = rest[0] if len(rest) == 1 else arg(" ".join(quoted), cover(words[at], *rest))
    read_cmd(script, Origin.of(script, invocation.step.script), Host.of(invocation, follower), invocation.cwd)


def read_cmd(text: str, origin: Origin, host: Host, cwd: str) -> None:
    if DOWNLOADED in text or is_unknown(text):  # The rules for shells say what that means.
        host.launch(shell_argv(arg(text, origin.span)), cwd, {})
    else:
        _Reader(host, origin).read(text, _State(cwd))


class _Reader:
    """Each method follows something from one state, and returns the states that it may end in."""

    def __init__(self, host: Host, origin: Origin) -> None:
        self._host = host
        self._origin = origin
        self._printed: str | None = None
        self._stdin: str | None = None

    def read(self, text: str, state: _State) -> list[_State]:
        self._host.budget.produce(len(text))
        return self._group(cmd_syntax.parse(text, self._host.budget), state)

    def _group(self, group: Group, state: _State) -> list[_State]:
        states = [state]
        skipped: list[_State] = []  # The states from which `&&` or `||` went no further.
        with self._host.budget:
            for command in group.commands:
                if command.operator in ("&&", "||"):
                    skipped += states
                elif command.operator != "|":
                    states, skipped = _distinct(states + skipped), []
                self._stdin = self._printed if command.operator == "|" else None
                states = _distinct([after for each in states for after in self._command(command, each)])
        return _distinct(states + skipped)

    def _command(self, command: Command, state: _State) -> list[_State]:
        for operator, word in command.redirects:
            target = self._expand(word, state)
            if target.lower() not in ("nul", "con"):
                path = self._host.path(target, state.cwd, target.span)
                self._host.launch([arg(operator, target.span), path], state.cwd, {})
        return self._parts(command.parts, state)

    def _parts(self, parts: Parts, state: _State) -> list[_State]:
        self._host.budget.step()
        if not parts:
            return [state]
        if isinstance(parts[0], Group):
            return self._group(parts[0], state)
        self._host.script = self._origin.line_at(parts[0].span[0])
        keyword = parts[0].source.lstrip("@").lower()
        if keyword in ("if", "for", "call", ""):
            with self._host.budget:
                follow = {"if": self._if, "for": self._for}.get(keyword, self._parts)
                return follow(parts[1:], state)
        words = [self._expand(part, state) for part in parts if isinstance(part, Word)]
        if parts[0].source.startswith(("%", "!")):  # A variable may hold a whole command.
            words[:1] = [arg(word, words[0].span) for word in words[0].split()]
        return self._simple(words, state) if words else [state]

    def _if(self, parts: Parts, state: _State) -> list[_State]:
        sources = [part.source.lower() if isinstance(part, Word) else "" for part in parts]
        start = next((at for at, source in enumerate(sources) if source not in ("/i", "not")), 0)
        first = "".join(sources[start : start + 1])
        if first in _TESTS or first.endswith("=="):
            start += 2
        else:
            start += 1 if "==" in first else 3
        end = sources.index("else") if "else" in sources else len(parts)
        return self._parts(parts[start:end], state) + self._parts(parts[end + 1 :], state)

    def _for(self, parts: Parts, state: _State) -> list[_State]:
        at = next((at for at, part in enumerate(parts) if isinstance(part, Group)), 0)
        members = parts[at] if parts else None
        head = [part for part in parts[:at] if isinstance(part, Word)]
        if not isinstance(members, Group) or len(head) < len(["%i", "in"]):
            return [state]
        options = [self._expand(word, state) for word in head[:-2]]
        states = [state]
        for value in self._members(members, options, state):
            name = "%" + head[-2].source.lstrip("%")
            turns = (self._parts(parts[at + 2 :], each.with_variable(name, value)) for each in states)
            states = _distinct([after for turn in turns for after in turn])
        return states

    def _members(self, members: Group, options: list[Arg], state: _State) -> list[str]:
        switches = {option.lower() for option in options if option.startswith("/")}
        words = [part for command in members.commands for part in command.parts if isinstance(part, Word)]
        if "/f" in switches:
            text = " ".join(word.source for word in words)
            if text.startswith(("'", "`")):
                origin = Origin(self._origin.place(words[0].span), script=self._host.script)
                _Reader(self._host, origin).read(text.strip("'`"), state)
            return [UNKNOWN]
        names = [name for word in words for name in self._expand(word, state).split(",") if name]
        if "/r" not in switches:
            return ["0" + UNKNOWN] if "/l" in switches else names
        root = next((option for option in options if not option.startswith("/")), ".")
        return [f"{root}/{FOUND}{'*' if name == '.' else name}" for name in names]

    def _simple(self, words: list[Arg], state: _State) -> list[_State]:
        words = _split_switches(words)
        name = words[0].lstrip("@").lower()
        self._printed = UNKNOWN
        if name in ("cd", "chdir", "pushd", "popd") or re.fullmatch("[a-z]:", name):
            return [self._change_folder(name, words, state)]
        if name == "set":
            return [self._set(words[1:], state)]
        if name.startswith("echo") and not name[len("echo") :][:1].isalpha():
            self._host.note(Run("echo", words, state.cwd, Step()))
            self._printed = " ".join(words[1:]) + "\n"
        elif name == "start":
            return self._start(words[1:], state)
        elif name in FILE_COMMANDS:
            for argv in FILE_COMMANDS[name](self._host, state.cwd, words):
                self._printed = self._host.launch(argv, state.cwd, {})
        else:
            self._program(words, state)
        return [state]

    def _program(self, words: list[Arg], state: _State) -> None:
        path = self._host.path(words[0], state.cwd, words[0].span)
        text = self._host.script_text(path) if path.lower().endswith((".bat", ".cmd")) else None
        if text is not None:
            called = {f"%{at}": word for at, word in enumerate([path, *words[1:]])}
            reader = _Reader(self._host, Origin(cover(*words), script=ScriptLine(str(path), 0), text=text))
            reader.read(text, replace(state, variables=state.variables | called))
            return
        env = {name.upper(): value or None for name, value in state.variables.items() if name[0] != "%"}
        argv = [self._host.as_unix(word) for word in (arg(words[0].lstrip("@"), words[0].span), *words[1:])]
        self._printed = self._host.launch(argv, state.cwd, env, self._stdin)

    def _start(self, words: list[Arg], state: _State) -> list[_State]:
        """The first word is the window's title if it is quoted, which the words no longer show."""
        rest = [word for word in words if word]
        at = next(
            (at for at, word in enumerate(rest) if not word.startswith("/") and " " not in word), len(rest)
        )
        with self._host.budget:
            for start in (at, at + 1):
                if rest[start:] and not rest[start].startswith(("/", "-")):
                    self._simple(rest[start:], state)
        return [state]

    def _change_folder(self, name: str, words: list[Arg], state: _State) -> _State:
        if name == "popd":
            return replace(state, cwd=state.pushed[-1] if state.pushed else UNKNOWN, pushed=state.pushed[:-1])
        target = name if name.endswith(":") else " ".join(word for word in words[1:] if word.lower() != "/d")
        pushed = (*state.pushed, state.cwd) if name == "pushd" else state.pushed
        return replace(state, cwd=self._host.path(target or ".", state.cwd, words[0].span), pushed=pushed)

    def _set(self, words: list[Arg], state: _State) -> _State:
        is_computed = bool(words) and words[0].lower() in ("/a", "/p")
        name, equals, value = " ".join(words[1:] if is_computed else words).partition("=")
        if not (equals and name):
            return state
        span = cover(*words)
        self._host.note(Run(ASSIGNMENT, [arg(name, (span[0], span[0])), arg(value, span)], state.cwd, Step()))
        self._host.budget.produce(len(value) + len(state.variables))
        return state.with_variable(name.lower(), UNKNOWN if is_computed else value)

    def _expand(self, word: Word, state: _State) -> Arg:
        def value(found: re.Match[str]) -> str:
            modifiers, letter, name, edit, plain_letter, delayed = found.groups()
            if name or delayed:
                key = (name or delayed).lower()
                known = state.cwd if key == "cd" else state.variables.get(key, self._host.variable(key))
                return UNKNOWN if edit or known is None else known
            known = state.variables.get("%" + (letter or plain_letter))
            if known is None:
                return UNKNOWN if letter or plain_letter.isdigit() or plain_letter == "*" else found[0]
            if modifiers in (None, "", "f"):
                return known
            return known.rpartition("/")[0] + "/" if modifiers == "dp" and "/" in known else UNKNOWN

        text = _VARIABLE.sub(value, word.source).replace('"', "")
        self._host.budget.produce(len(text))
        return arg(text, self._origin.place(word.span))


def _split_switches(words: list[Arg]) -> list[Arg]:
    """The commands of cmd need no space before a switch, as in `rd/s/q` and `cd..`."""
    name, *rest = words
    if attached := _NAME_THEN_SWITCHES.fullmatch(name):
        name, rest = arg(attached[1], name.span), [arg(attached[2], name.span), *rest]
    if name.lstrip("@").lower() not in FILE_COMMANDS:
        return [name, *rest]
    split = [name]
    for word in rest:
        pieces = re.findall(r"/[^/]+", word) if _SWITCHES.fullmatch(word) else [word]
        split += (arg(piece, word.span) for piece in pieces)
    return split


def _distinct(states: list[_State]) -> list[_State]:
    """Past a limit the states become one, in which whatever differs between them is not known."""
    distinct: list[_State] = []
    for state in states:
        if state not in distinct:
            distinct.append(state)
    if len(distinct) <= _MOST_STATES:
        return distinct
    first = distinct[0]
    names = {name for state in distinct for name in state.variables}
    variables = {name: _common([state.variables.get(name) for state in distinct]) for name in sorted(names)}
    is_same_stack = all(state.pushed == first.pushed for state in distinct)
    return [
        _State(_common([state.cwd for state in distinct]), variables, first.pushed if is_same_stack else ())
    ]


def _common(values: list[str | None]) -> str:
    return values[0] if values[0] is not None and len(set(values)) == 1 else UNKNOWN
