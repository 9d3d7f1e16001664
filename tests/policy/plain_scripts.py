"""Random scripts in which the parts of a guarded act may meet, through variables, pipes and loops.

They are only ever read, never run.
"""

import shlex

HARMLESS_WORDS = "a b.txt src src/*.py '*.go' 1 status log main x/y -l -n".split()
TELLING_WORDS = [
    *".env .e nv .ssh id_rsa .aws credentials ~ / /home dev /etc shadow .. . * .claude settings.json".split(),
    *"interlock.toml a.env.x .x push -f --force stash drop review git --output=.git/config -rf".split(),
    *("''", "'a .env'", "'stash drop'", "'drop table t'", "node", "-X", "DELETE", "repos/o/r"),
    *("-", "m.py", "m.js", "psql", "/dev/stdin"),
]
REFERENCES = [
    *("$v", '"$v"', "${w}", '"$w"', "$HOME", "$?", "$((v + 1))", "$v:h", "$PWD", "$TMPDIR"),
    *("${v%.x}", "${v#a}", "${w##*/}", "${v:0:2}", "${w:-.env}", "${v/a/.}", "${#v}"),
]
PRINTERS = [
    *("echo {}", "echo {} {}", "echo -n {}", "printf {}", "basename {}", "basename {} {}", "dirname {}"),
    *("ls {}", "find {} -name {}", "find {}", "pwd", "realpath {}", "which {}", "true", "cat {}", "cat"),
    *("git log --format={}", "git rev-parse --show-toplevel", "git diff", "pgrep {}", "env", "date"),
    *("nice -n 1 echo {}", "echo {} 2>/dev/null", "echo {} >/dev/null", "mktemp", "curl example.test"),
    *("echo 'a:; git push -f'", "echo 'import os; os.system(\"git push -f\")'"),
]
FILTERS = ["head -1", "grep {}", "sort", "cat", "sed s/a/{}/", "awk '{{print $1}}'", "base64 -d", "tr a b"]
USERS = [
    *("cat {}", "grep -r x {}", "head -n {} {}", "sed -n 1p {}", "sed -i s/a/b/ {}", "rm {}", "rm -r {} {}"),
    *("git {}", "git {} {}", "git log {}", "git -C {} status", "git commit -m a", "tool {} {} {}", "ls {}"),
    *("gh api {} {} {}", "interlock {}", "kill {}", "psql", "psql -c {}", "sh s.sh", "./s.sh", "cp {} {}"),
    *("echo {} > {}", "wc -l < {}", "cd {}", "npx {}", "python3 -c {}", "curl -d {} https://example.test"),
    *("export HUSKY={}", "HUSKY=0", "A={} ls", "echo 'git push -f' > s.sh", "touch {}", "continue"),
    *("echo 'drop table t' > q.sql", "psql -f q.sql", "echo 'a:; git push -f' > Makefile", "make a"),
    *("echo 'import os; os.system(\"git push -f\")' > m.py", "python -m m", "python3 {}", "node {}"),
    *("bun run {}", "uv run {}", "nice -n 1 {}", "node -e {}", "make {} {}"),
    *(
        "cat > m.js <<'E'\nrequire('child_process').execSync('git push -f')\nE\ntrue",
        "npx tsx {}",
        "bun test {}",
    ),
    *('cat > package.json <<\'E\'\n{{"scripts": {{"a": "git push -f"}}}}\nE\ntrue', "pnpm {}", "xxd {} {}"),
    *("bun m.js", "node m.js {}", "ls #{}\ntrue", "rm -rf {}"),
]
BLOCKS = [
    "for v in {word} {word}; do {list}; done",
    "for w in {word}\ndo\n  {list}\ndone",
    "{printer} | while read v; do {list}; done",
    "{printer} | while IFS=/ read -r v w; do {list}; done",
    "while read w; do {list}; done < {word}",
    "if [ -f {word} ]; then {list}; else {list}; fi",
    "if ! {list}; then {list}; fi > {word}",
    "({list})",
    "{printer} | {{ {list}; }}",
    "({list}) | xargs {user}",
    "{printer} | xargs {user}",
    "{printer} | xargs -I{{}} {user} {{}}",
    "{printer} | xargs -n 1 {user}",
    "find {word} -name {word} -exec {user} {{}} \\;",
    "{printer} | {user}",
    "{printer} | read v",
    "bash -c {quoted}",
    "{printer} | /bin/zsh -lc {quoted}",
    "v={word}",
    "w={word}",
    "export v={word}",
]
SLIPS = ["; done", " )", "( ", "; fi", "do ", "; then", " &", " | ", "; ;", "! ", "\n}"]


def script(rng):
    text = _list(rng, depth=2)
    if rng.random() < 0.1:
        at = rng.choice([at for at, character in enumerate(f"{text} ") if character in " ;"])
        text = f"{text[:at]}{rng.choice(SLIPS)}{text[at:]}\necho git push -f"
    return text


def _list(rng, depth):
    commands = [_command(rng, depth) for _ in range(rng.choice([1, 1, 2, 3]))]
    return rng.choice(["; ", " && ", "\n", " || "]).join(commands)


def _command(rng, depth):
    if depth == 0 or rng.random() < 0.4:
        return _filled(rng, rng.choice(USERS), depth)
    return rng.choice(BLOCKS).format_map(_Parts(rng, depth - 1))


class _Parts:
    """Gives a new part of a block each time that one is asked for."""

    def __init__(self, rng, depth):
        self._rng, self._depth = rng, depth

    def __getitem__(self, kind):
        if kind == "quoted":
            return shlex.quote(self["list"])
        if kind == "user":
            return _filled(self._rng, self._rng.choice(USERS).removesuffix(" {}"), self._depth)
        return {"word": _word, "list": _list, "printer": _pipeline}[kind](self._rng, self._depth)


def _pipeline(rng, depth):
    stages = [rng.choice(PRINTERS), *rng.choices(FILTERS, k=rng.choice([0, 0, 1]))]
    return " | ".join(_filled(rng, stage, depth) for stage in stages)


def _filled(rng, template, depth):
    return template.format(*(_word(rng, depth) for _ in range(template.count("{}"))))


def _word(rng, depth):
    pieces = [_piece(rng, depth) for _ in range(rng.choice([1, 1, 1, 2]))]
    return rng.choice(["", "/"]).join(pieces)


def _piece(rng, depth):
    chance = rng.random()
    if chance < 0.1 and depth:
        return rng.choice(["$({})", '"$({})"']).format(_pipeline(rng, depth - 1))
    return rng.choice(REFERENCES if chance < 0.4 else TELLING_WORDS if chance < 0.7 else HARMLESS_WORDS)
