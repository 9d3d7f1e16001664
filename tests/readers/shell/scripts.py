"""Random bash scripts whose only programs are the stand-ins `run` and `never`.

`run` stands wherever a command can, with arguments spelled in every way. `never` stands only in text.
"""

import shlex
import shutil
from itertools import count

BASH, CAT, ENV, XARGS, NICE, TIMEOUT, FIND, TEE = (
    shutil.which(name) for name in ("bash", "cat", "env", "xargs", "nice", "timeout", "find", "tee")
)
WORDS = (
    "-f",
    "--hard",
    "push",
    "a b",
    "it's",
    'say "hi"',
    "$x",
    "é",
    "#",
    "a;b",
    "(x)",
    "",
    "a\\b",
    "`x`",
    "{a,b}",
)
NEVER = "never -f"


class Scripts:
    def __init__(self, random):
        self.random = random
        self.numbers = count()

    def script(self, depth):
        if depth == 0:
            return self.simple()
        return self.random.choice(self.forms())(lambda: self.script(depth - 1), f"v{next(self.numbers)}")

    def word(self):
        random, text = self.random, self.random.choice(WORDS)
        cut = random.randint(0, len(text))
        joint = random.choice(["", "", "\\\n", "''", '""', "${HOME:0:0}"])
        return self.quoted(text[:cut]) + joint + self.quoted(text[cut:])

    def quoted(self, text):
        double = "".join("\\" + each if each in '"$`\\' else each for each in text)
        return self.random.choice(
            [
                shlex.quote(text),
                f'"{double}"',
                "".join("\\" + each for each in text),
                "$'" + "".join(f"\\x{ord(each):02x}" if each.isascii() else each for each in text) + "'",
            ]
        )

    def simple(self):
        random, word, v = self.random, self.word, f"v{next(self.numbers)}"
        # Not `$'...'`: in a default that is itself within `"${...}"`, bash 5.2 drops those quotes.
        default = shlex.quote(random.choice(WORDS))
        setup, argument = random.choice(
            [
                *[("", word())] * 6,
                (
                    "",
                    random.choice(
                        ["a{b,c}d", "{1..3}", "{a,{b,c}}x", "{a}", "x{,}", "{08..10}", "{a,b}{1,2}"]
                    ),
                ),
                ("", f'"$(echo {word()})"'),
                ("", f"$(printf '%s ' {word()} {word()})"),
                (f"{v}={word()}; ", random.choice([f"${v}", f'"${v}"', f"x${{{v}}}y", f'"${{{v}:-d}}"'])),
                (f"{v}=; ", random.choice([f"${{{v}:-{default}}}", f"${{{v}-x}}", f'"${{{v}+y}}"', f"${v}"])),
                (
                    f"{v}=({word()} {word()}); ",
                    random.choice([f'"${{{v}[@]}}"', f"${{{v}[*]}}", f'"${{{v}[1]}}"']),
                ),
                (
                    f"{v}=(a b c); unset '{v}[{random.randint(-1, 2)}]'; {v}[{random.randint(0, 5)}]=d; ",
                    random.choice([f'"${{{v}[@]}}"', f'"${{!{v}[@]}}"', f'"${{{v}[2]}}"', f'"${{{v}[-1]}}"']),
                ),
                (
                    f"declare -A {v}=([a]={word()} [b]=c); {v}[{random.choice('abc')}]={word()}; ",
                    f'"${{{v}[{random.choice("abc")}]}}"',
                ),
                (
                    f"{v}=a/b.c.d; ",
                    f"${{{v}{random.choice(['%.*', '%%.*', '#*/', '/./-', '//./', '^^', ':1:3'])}}}",
                ),
                (
                    f"set -- {word()} {word()}; ",
                    random.choice(['"$@"', "$*", '"$*"', '"$2"', 'x"$@"y', '"${@:2}"']),
                ),
                (f"{v}=a; true && {v}={word()}; ", f'"${v}"'),
            ]
        )
        words = [random.choice(["run", "'run'", "r\\un", '"r"un', "ru\\\nn", "$'run'"]), word(), argument]
        for _ in range(random.randint(0, 2)):
            redirect = random.choice(
                [">/dev/null", "2>&1", "</dev/null", "3<>f", "&>/dev/null", "<<< x", "\\\n"]
            )
            words.insert(random.randint(0, len(words)), redirect)
        command = " ".join(words)
        return f"{{ {setup}{command}; }}" if setup else command

    def forms(self):
        q = shlex.quote

        def backticks(script):
            return "`" + script.replace("\\", "\\\\").replace("`", "\\`") + "\n`"

        return [
            lambda s, v: f"{s()}\n{s()}",
            lambda s, v: f"{{ {s()}\n}} && {{ {s()}\n}} || run no",
            lambda s, v: f"run | run | {CAT}\n{s()}",
            lambda s, v: f"{{ {s()}\n}} 2>&1 | {{ {s()}\n}}",
            lambda s, v: f"( {s()}\n) & wait",
            lambda s, v: f"! {{ {s()}\n}}",
            lambda s, v: f"time {{ {s()}\n}}",
            lambda s, v: f"coproc {{ {s()}\n}}; wait",
            lambda s, v: f"if {s()}\nthen {{ {s()}\n}} fi",
            lambda s, v: f"if false; then :; elif true; then {s()}\nelse :; fi",
            lambda s, v: f"for {v} in a 'b c'; do run ${v}; {s()}\ndone",
            lambda s, v: f"for (({v}=0; {v}<1; {v}++)) do {s()}\ndone",
            lambda s, v: f"while true; do {s()}\nbreak; done </dev/null",
            lambda s, v: f"case a in b) ;; (a|c) {s()}\n;& *) {s()}\nesac",
            lambda s, v: f'{v}() {{ run "$@"; {s()}\n}}; {v} {self.word()}',
            lambda s, v: f"function {v} {{ {s()}\n}}\n{v}",
            lambda s, v: f"( trap {q(s())} EXIT )",
            lambda s, v: f"{v}=$( {s()}\n)",
            lambda s, v: f": 'a'\"$( {s()}\n)\"'b'",
            lambda s, v: f": {backticks(s())}",
            lambda s, v: f': "${{unset:-$( {s()}\n)}}"',
            lambda s, v: f": ${{unset:-{backticks(s())}}}",
            lambda s, v: f": $((1 + 0$( {s()}\n)))",
            lambda s, v: f"[[ -z $( {s()}\n) && a < b ]]",
            lambda s, v: f"{CAT} <( {s()}\n) >/dev/null",
            lambda s, v: f"{CAT} <<{v} >/dev/null\n  it's $( {s()}\n) \\$({NEVER})\n{NEVER}\n{v}",
            lambda s, v: (
                f"{CAT} <<'{v}' <<-{v}b >/dev/null; run after\n$({NEVER})\n{v}\n\t{NEVER}\n\t{v}b\n{s()}"
            ),
            lambda s, v: f": \"$({CAT} <<'{v}'\n`{NEVER}` it's (\n{v}\n)\"; {s()}",
            lambda s, v: f"# don't; {NEVER}\n{s()}\n: # $({NEVER})",
            lambda s, v: f"echo {q(NEVER)} '$({NEVER})' \"\\`{NEVER}\\`\" >/dev/null; {s()}",
            lambda s, v: f"eval {q(s())}",
            lambda s, v: f'{v}={q(s())}; eval "${v}"',
            lambda s, v: f"{BASH} -c {q(s())} name {q(NEVER)}",
            lambda s, v: f"{ENV} -u A B=1 {NICE} -n 1 {TIMEOUT} -k 9 60 {BASH} -c {q(s())}",
            lambda s, v: f"{BASH} <<'{v}'\n{s()}\n{v}",
            lambda s, v: f"{BASH} <<< {q(s())}",
            lambda s, v: f"printf '%s\\n' {q(s())} | {TEE} {v}.log | {BASH}",
            lambda s, v: f"printf %s {q(s())} > {v}; . ./{v}",
            lambda s, v: f"echo a b c | {XARGS} -n 2 run {self.word()}; {s()}",
            lambda s, v: f"echo a | {XARGS} -I@@ run x@@y; {s()}",
            lambda s, v: f"{FIND} . -maxdepth 0 -exec run {self.word()} \\; ; {s()}",
            lambda s, v: f'echo a b | while read -r {v} rest; do run "${v}" "$rest"; {s()}\ndone',
        ]
