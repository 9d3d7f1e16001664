"""Skipping the parse must never change a verdict. INTERLOCK_ROUNDS multiplies the count of texts."""

import os
import random
import re

import pytest

from interlock.model.gates import Gate, Tier
from interlock.model.requests import Command, Request
from interlock.policy.built_in import PACKS, pack
from interlock.policy.examiner import examine
from interlock.policy.loader import load_policy
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import Rule
from interlock.readers.programs.options import Options
from tests.policy.labelled import CASES, CWD, POLICY

ROUNDS = int(os.environ.get("INTERLOCK_ROUNDS", "1"))
RULES = load_policy("[packs]\ndotenv = true", protected=["/srv/guard/state", "/home/dev/guard.db"]).rules
SAMPLES = [command for command, _ in CASES]
SAMPLES += [
    each for name in ("core", *PACKS) for rule in pack(name).rules for each in rule.matches + rule.ignores
]
SAMPLES += ["echo x > /srv/guard/state/a", "cp a ~/guard.db", "rm ../guard.db-wal", "cat .env"]
SAMPLES += [
    "find ~/.aws | xargs cat",
    "cd ~/.ssh; ls | xargs -n 1 head -3",
    "echo -n gi > s.sh; echo t push -f >> s.sh; ./s.sh",
    "echo 'ls\\ngit push -f' > s; . s",
    "echo git push -f > s.sh; ./s.sh",
    "git difftool -x'git push -f'",
    "ls >&1/../interlock.toml",
    "git checkout -b x -- a.txt",
    "/usr/bin/gi* 2>/dev/null push -f | cat",
]
NOISE = [
    "''",
    '""',
    "\\",
    "\\\n",
    " ",
    "\n",
    ";",
    "|",
    "'",
    '"',
    "#",
    "*",
    "{,}",
    " >x ",
    " 2>&1 ",
    "/./",
    "-",
    "1",
    "é",
    "$",
]
WRAPS = [
    "eval '{}'",
    "sh -c '{}'",
    "echo '{}' | sh",
    "nice {}",
    "ssh h '{}'",
    "cat <<'E' >s\n{}\nE\n. s",
    "({})",
]
WRAPS += [
    "ls #a\\\n{}",
    "# it's\n{} # it's",
    "cat <<'E'\n'\nE\n{} #'",
    "git -c alias.x='!{}' x",
    "watch '{}'",
]
FOLDERS = [CWD, "", "/home/dev/.ssh", "/home/dev/.claude", "/dev", "/srv/guard"]


def findings(rules, command, cwd):
    gates = {gate: Gate(gate, Tier.HARD, "") for gate in [*POLICY.gates, "a.b"]}
    return [
        each
        for act in examine(rules, gates, Request(Command(command), cwd), None).acts
        for each in act.findings
    ]


def mutated(rng):
    words = re.split(r"(\s+)", rng.choice(SAMPLES))
    for _ in range(rng.randint(0, 3)):
        at = rng.randrange(len(words))
        word, cut = words[at], rng.randint(0, len(words[at]))
        words[at] = rng.choice(
            [
                word[:cut] + rng.choice(NOISE) + word[cut:],
                word[:cut] + "'" + word[cut:] + "'",
                word[:cut],
                word.upper(),
                word.rpartition("/")[2],
                rng.choice(rng.choice(SAMPLES).split()),
            ]
        )
    text = "".join(words)
    return rng.choice(WRAPS).format(text) if rng.random() < 0.2 else text


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_text_that_is_screened_out_raises_nothing(seed):
    rng = random.Random(seed)
    cases = [(mutated(rng), rng.choice(FOLDERS)) for _ in range(15_000)]
    screened = [case for case in cases if RULES.screen.is_ordinary(*case)]
    assert len(screened) > 2_000
    assert [case for case in screened if findings(RULES, *case)] == []


def test_the_screen_holds_for_rules_of_any_shape():
    rng = random.Random(0)
    words = [
        "go",
        "Prod",
        "a-b",
        "é1",
        "~/x",
        "x.y",
        "-F",
        "-qF",
        "--force",
        "--fo",
        "-force",
        "--env=a-b",
        "-e",
        "-eProd",
    ]
    patterns = ["go", "prod", "a-b", "é1", "*-b", "pro?", "x.y|go", "/home/*", "*", "[gp]*"]
    matched = 0
    for _ in range(150):
        program = rng.choice(["tool", "my_tool.sh", "g++", "git"])
        options = ["-F", "--force", "-q|--env", f"--env={rng.choice(patterns)}"]
        rule = Rule(
            gate="a.b",
            program=program,
            subcommand=tuple(rng.sample([*patterns[:7], "** go", "* prod"], rng.randint(0, 1))),
            options=tuple(rng.sample(options, rng.randint(0, 1))),
            operands=tuple(rng.sample(patterns, rng.randint(0, 1))),
            **dict.fromkeys(("reason", "alternative", "matches", "ignores"), "-"),
        )
        table = Options("F|force e|env=", abbreviates=rng.random() < 0.5, single_dash=rng.random() < 0.2)
        rules = RuleSet([rule], [], {program: table})
        for _ in range(100):
            command = " ".join([program, *rng.choices(words, k=rng.randint(0, 4))])
            if findings(rules, command, CWD):
                matched += 1
                assert not rules.screen.is_ordinary(command, CWD), (rule, table, command)
    assert matched > 1_000


@pytest.mark.parametrize(
    "command",
    [
        "git status --short && git diff | head -50",
        "grep -rn 'price$' src/ 2>/dev/null",
        "git add -A && git commit -m \"$(cat <<'EOF'\nKeep `cwd` as given\n\nIt was lost.\nEOF\n)\"",
    ],
)
def test_everyday_commands_are_screened_out(command):
    assert RULES.screen.is_ordinary(command, CWD)
