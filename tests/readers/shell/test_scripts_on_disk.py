"""Shell scripts that a command runs from the disk."""

import random
import shlex
from pathlib import Path

import pytest

from interlock.model.facts import CannotTell, FileText, Text
from interlock.model.requests import Command, Request
from interlock.policy.examiner import examine
from interlock.readers import limits
from interlock.readers.shell.evaluate import repeats
from tests.policy.labelled import CWD, POLICY
from tests.readers.shell.recording import ROUNDS, Sandbox, predict
from tests.readers.shell.scripts import BASH

PUSH = "echo start\ngit push -f\n"


def findings(command, files):
    """`files` are by their path from the project."""
    facts = {}
    while True:
        examination = examine(POLICY.rules, POLICY.gates, Request(Command(command), CWD), facts)
        asked = [question for question in examination.questions if isinstance(question, FileText)]
        if not asked:
            return [finding for act in examination.acts for finding in act.findings]
        facts |= {each: Text(files.get(each.place.removeprefix(f"{CWD}/"))) for each in asked}


def gates(command, **files):
    by_name = {name.replace("_sh", ".sh"): text for name, text in files.items()}
    return {finding.gate for finding in findings(command, by_name)}


@pytest.mark.parametrize(
    "command",
    [
        "bash a.sh",
        "./a.sh",
        "sudo zsh -e ./a.sh x",
        "sh < a.sh",
        "ssh host bash -s < a.sh",
        "source a.sh",
        ". ./a.sh",
        "cd sub && ../a.sh",
        "echo ls >> a.sh; sh a.sh",
        "cp a.sh b.sh && sh b.sh",
    ],
)
def test_each_way_to_run_a_script_shows_its_file_and_line(command):
    (finding,) = findings(command, {"a.sh": PUSH})
    assert finding.gate == "git.force-push"
    assert (finding.script.path, finding.script.line, finding.script.text) == (
        f"{CWD}/a.sh",
        2,
        "git push -f",
    )
    assert ".sh" in command[slice(*finding.span)] or "<" in command


@pytest.mark.parametrize(
    "command",
    [
        "cat a.sh",
        "bash -n a.sh",
        "echo ls > a.sh; sh a.sh",
        "ssh host sh a.sh",
        "docker exec c ./a.sh",
        "sh b.sh",
    ],
)
def test_a_script_that_is_not_run_from_this_disk_is_no_finding(command):
    assert not gates(command, a_sh=PUSH)


@pytest.mark.parametrize(
    "text",
    [
        "#!/usr/bin/env bash\ngit push -f",
        "\ufeff#!/bin/sh\r\nif x; then\r\n  git push \\\r\n -f\r\nfi\r\n",
        "#!/bin/zsh\nflags=(origin -f)\ngit push $flags",
        "ship() { git push -f; }\nship",
        "trap 'git push -f' EXIT",
        'cd "$(dirname "$0")" && ./b.sh',
        'source "$(dirname "${BASH_SOURCE[0]}")/b.sh"',
        '[ "$1" = again ] && git push -f || "$0" again',
        'if [ -n "$CI" ]; then git push -f; fi',
        '[ -z "${CI+x}" ] || exit; git push -f',
        'v=$(x && echo yes); [ "$v" = yes ] && exit; git push -f',
        "n=0; ((n++)); [ $n = 0 ] || git push -f",
        "git push -f\nexit\n)( this is data",
    ],
)
def test_a_definite_act_counts(text):
    assert gates("./a.sh", a_sh=text, b_sh=PUSH) == {"git.force-push"}


@pytest.mark.parametrize(
    "text",
    [
        'rm -rf "$OUT" "$(x)/y"; eval "$CMD"; x | sh; $GIT push -f',
        "ship() { git push -f; }",
        "exit 0\ngit push -f",
        "if false; then git push -f; fi",
        "echo 'unterminated; git push -f",
        "./a.sh; ./a.sh",
    ],
)
def test_what_is_not_definite_stops_nothing_and_hides_nothing(text):
    assert not gates("./a.sh", a_sh=text)
    assert not gates("source a.sh; rm -rf build", a_sh=text)
    assert gates("./a.sh; ./b.sh", a_sh=text, b_sh=PUSH) == {"git.force-push"}


@pytest.mark.parametrize(
    "text",
    [
        'case "${1:-test}" in test|lint) ls ;; ship) git push -f ;; *) exit 2 ;; esac',
        "if [[ $1 == ship || $1 == --ship* ]]; then git push -f; fi",
        'ship() { git push -f; }; test() { ls; }; "$@"',
        "f=; while [ $# -gt 0 ]; do case $1 in ship) f=-f ;; esac; shift; done; git push $f",
        'go=0; for a; do [ "$a" = ship ] && go=1; done; [ $go -eq 1 ] || exit 0; git push -f',
    ],
)
def test_the_arguments_choose_the_branch(text):
    assert not gates("./a.sh test", a_sh=text)
    assert gates("./a.sh ship", a_sh=text) == {"git.force-push"}


def test_getopts_reads_only_the_options_that_are_given():
    text = "f=; while getopts fv o; do case $o in f) f=-f ;; esac; done; git push $f"
    assert [bool(gates(f"./a.sh {options}", a_sh=text)) for options in ("", "-v", "-vf")] == [
        False,
        False,
        True,
    ]


def test_a_sourced_script_defines_what_the_command_then_uses():
    library = "FLAG=-f\nship() {\n  git push -f\n}"
    assert [finding.script for finding in findings(". a.sh; git push $FLAG", {"a.sh": library})] == [None]
    assert [finding.script.line for finding in findings(". a.sh; ship", {"a.sh": library})] == [3]


@pytest.mark.parametrize(
    "command",
    [
        "/usr/bin/git status",
        "source .env",
        "source ~/.zshrc",
        "node_modules/.bin/tsc",
        'sh "$FILE"',
        "make-it",
    ],
)
def test_installed_tools_and_settings_are_not_looked_up(command):
    assert predict(command, CWD, sees_disk=True).asked == []


def test_nothing_is_looked_up_without_the_disk():
    assert predict("./a.sh; sh a.sh; source a.sh").asked == []


def random_script(chance, depth):
    word = chance.choice(["$1", "${2:-b}", "$#", "$v", "$v", "a", "1", "", "$(echo a)", "${UNSET+a}"])
    other = chance.choice(["a", "b", "1", "2"])
    if depth == 0:
        tests = [f'[ "{word}" = {other} ]', f'[[ {word}x != {other}* && -n "$v" ]]', f'test -z "{word}"']
        tests += [f'[ $# -gt 1 -o ! "{word}" ]', "false", "true", f"run {chance.randrange(10**6)}"]
        return chance.choice(
            [*tests, *tests, f'v="{word}"', f"v={other}", "shift", "exit", "set -e", "return"]
        )
    a, b, c = (random_script(chance, chance.randrange(depth)) for _ in range(3))
    run = f"run {chance.randrange(10**6)}"
    forms = [f"{a}; {b}; {c}", f"{a} && {run}", f"{a} || {run}", f"{a} && {b} || {c}", f"! {a}", f"( {a} )"]
    forms += [f"if {a}; then {b}; {run}; else {c}; fi", f'f{depth}() {{ {a}; {b}; }}; f{depth} b "$@"']
    forms += [
        f'case "{word}" in {other}) {a} {chance.choice([";;", ";&", ";;&"])} b|1) {run};; *) {b};; esac'
    ]
    forms += [f"for v; do {a} && {chance.choice(['break', 'continue'])}; {b}; done"]
    forms += [f"while [ $# -gt 0 ]; do {a} && break; {run}; shift; done"]
    return f"{{ {chance.choice(forms)}; }}"


@pytest.mark.skipif(not BASH, reason="bash is not installed")
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_branch_that_real_bash_takes_is_left_out(seed, tmp_path):
    sandbox, chance = Sandbox(tmp_path), random.Random(seed)
    left_out = 0
    for _ in range(400):
        text = "v=a\n" + "\n".join(random_script(chance, 3) for _ in range(3))
        Path(tmp_path, "a.sh").write_text(text)
        argv = [BASH, "a.sh", *chance.choices(["a", "b", "1"], k=chance.randrange(4))]
        ran, _ = sandbox.run(*argv)
        predicted = predict(shlex.join(argv), tmp_path, sees_disk=True).argvs
        assert set(ran) <= predicted, (argv, text)
        left_out += text.count("run ") - sum(run[0] == "run" for run in predicted)
    assert left_out > 400


EXPLOSION = "for a in {1..40}; do " * 4 + "x=$a" + "; done" * 4 + "\n"


@pytest.mark.parametrize(
    "rest",
    [
        "git push -f",
        'F=; [ -n "$CI" ] && F=--force; git push $F',
        'run() { "$@"; }\n' + "".join(f"run make {n} $X\n" for n in range(20)) + 'run git push -f "$R"',
        'run() { "$@"; }; step() { run "$@"; }\n' + "step make\n" * 9 + "step git push -f",
        "A=; B=; C=; F=; x && A=a; x && B=b; x && C=c; x && F=-f; git push $A $B $C $F",
        'for n in {1..50}; do if [ "$n" = 50 ]; then git push -f; fi; done',
        'for n in {1..50}; do last=$n; done; if [ "$last" = 50 ]; then git push -f; fi',
    ],
)
def test_what_follows_endless_repeats_is_still_read(rest, monkeypatch):
    monkeypatch.setattr(repeats, "MAX_EXACT_REPEATS", 200)
    monkeypatch.setattr(limits, "MAX_STEPS", 5_000)
    assert gates("./a.sh", a_sh=EXPLOSION + rest) == {"git.force-push"}
    assert not gates("./a.sh", a_sh=EXPLOSION + rest.replace("push", "fetch"))


@pytest.mark.parametrize("text", ["make\n" * 600, "( " * 70 + "make" + " )" * 70, "a=x; " + "a=$a$a; " * 40])
def test_a_script_past_a_limit_is_held(text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 1_000)
    assert gates("./a.sh", a_sh=text) == {"shell.unreadable"}


def test_scripts_that_each_run_all_the_others_take_few_steps(monkeypatch):
    monkeypatch.setattr(repeats, "MAX_EXACT_REPEATS", 200)
    monkeypatch.setattr(limits, "MAX_STEPS", 5_000)
    names = [f"{letter}.sh" for letter in "abcde"]
    text = "".join(f"./{name}\n" for name in names)
    assert not findings("./a.sh", dict.fromkeys(names, text))
    assert findings("./a.sh", dict.fromkeys(names, text) | {"e.sh": text + PUSH})[0].gate == "git.force-push"


def test_a_script_that_runs_itself_is_followed_for_each_argument():
    text = 'case $1 in a) "$0" b;; b) "$0" c;; c) "$0" d;; d) git push -f;; e) "$0" e;; esac'
    assert gates("./a.sh a", a_sh=text) == {"git.force-push"}
    assert not gates("./a.sh e", a_sh=text)


def test_what_autoconf_generates_is_a_tool_and_is_not_read():
    text = "#! /bin/sh\n# Guess values.\n# Generated by GNU Autoconf 2.71.\ncd ..; rm -rf conftest"
    assert not findings("./configure", {"configure": text})
    assert findings("./configure", {"configure": text.replace("GNU Autoconf", "hand")})


@pytest.mark.parametrize("is_past_limit", [True, False])
def test_a_script_that_is_too_large_to_fetch_is_held(is_past_limit):
    facts = {FileText(f"{CWD}/a.sh"): CannotTell("it is large", is_past_limit=is_past_limit)}
    examination = examine(POLICY.rules, POLICY.gates, Request(Command("./a.sh"), CWD), facts)
    assert examination.has_findings == is_past_limit
