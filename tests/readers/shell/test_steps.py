"""Which earlier steps have surely succeeded when a step runs."""

import random
from itertools import count

import pytest

from tests.readers.shell.recording import ROUNDS, Sandbox, predict
from tests.readers.shell.scripts import BASH


def before_z(script):
    """The one-letter programs that have surely succeeded when `z` runs."""
    runs = predict(script).runs
    (z,) = (run for run in runs if run.program == "z")
    return "".join(run.program for run in runs if run.step.number in z.step.after and len(run.program) == 1)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a && b && z", "ab"),
        ("a; z", ""),
        ("a || z", ""),
        ("a && b; z", ""),
        ("a || b && z", ""),
        ("a && { b; c; } && z", "ac"),
        ("a && (b && c) && z", "abc"),
        ("a || exit 1; z", "a"),
        ("a || { b; exit; }; z", "a"),
        ("die() { b; exit 1; }; a || die; z", "a"),
        ("a || (exit 1); z", ""),
        ("(a || exit 1) && z", "a"),
        ("(a || exit 0) && z", ""),
        ("! a && z", ""),
        ("! a || z", "a"),
        ("if a; then z; fi", "a"),
        ("if a; then b; else z; fi", ""),
        ("if ! a; then exit 1; fi; z", "a"),
        ("set -e; a; b; z", "ab"),
        ("set -euo pipefail; a && b; c; z", "c"),
        ("set -e; a; set +e; b; z", "a"),
        ("set -e; if x; then a; fi; z", ""),
        ("x && set -e; a; z", ""),
        ("set -e; f() { a; z; }; f || b", ""),
        ("set -e; a & z", ""),
        ("set -e; ! a; z", ""),
        ("set -e; v=$(a; b); z", ""),
        ("a | b && z", "b"),
        ("a >f && z", ">a"),
        ("sh -c 'a; b' && z", "b"),
        ("bash -ec 'a; z'", "a"),
        ("set -e; sh -c 'a; z'", ""),
        ("echo 1 | xargs a && z", ""),
        ("for v in 1; do a || continue; z; done", "a"),
        ("while x; do a || break; done && z", ""),
        ("f() { a || return 1; b; }; f && z", "ab"),
        ("f() { x && return; b; }; f && z", ""),
        ("x && v=1; a $v && z", ""),
    ],
)
def test_what_has_surely_succeeded(script, expected):
    assert before_z(script) == expected


def test_a_long_chain_remembers_its_latest_steps():
    *earlier, last = predict(" && ".join(["a"] * 1000)).runs
    assert {run.step.number for run in earlier[-30:]} <= last.step.after
    assert len(last.step.after) <= 64


def test_a_step_knows_what_launched_it():
    sudo, shell, inner, later = predict("sudo sh -c a; b").runs
    assert inner.step.parents == {sudo.step.number, shell.step.number}
    assert later.step.parents == set()


def random_script(chance, numbers, depth):
    if depth == 0:
        named = [f"{program} {next(numbers)}" for program in ("run", "run", "run", "fails", "fails")]
        return chance.choice([*named, *named, "set -e", "set -e", "set +e", "exit 1", "exit 0", "return"])
    a, b, c = (random_script(chance, numbers, chance.randrange(depth)) for _ in range(3))
    f = f"f{next(numbers)}"
    forms = [f"{a}; {b}; {c}", f"{a} && {b}", f"{a} || {b}", f"{a} && {b} || {c}", f"! {a}", f"( {a} )"]
    forms += [f"if {a}; then {b}; else {c}; fi", f"{f}() {{ {a}; {b}; }}; {f}", f"set -e; {a}; {b}"]
    forms += [f"for v in 1; do {a} || {chance.choice(['break', 'continue'])}; {b}; done", f"v=$( {a} )"]
    return f"{{ {chance.choice(forms)}; }}"


@pytest.mark.skipif(not BASH, reason="bash is not installed")
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_real_bash_agrees_with_every_claim(seed, tmp_path):
    sandbox, chance = Sandbox(tmp_path), random.Random(seed)
    claims = 0
    for _ in range(400):
        script = "; ".join(random_script(chance, numbers, 3) for numbers in [count()] * 3)
        ran, _ = sandbox.run(BASH, "-c", script)
        by_number = {run.step.number: tuple(run.argv) for run in predict(script).runs}
        for run in predict(script).runs:
            if tuple(run.argv) in ran:
                succeeded = {argv for argv in ran[: ran.index(tuple(run.argv))] if argv[0] == "run"}
                assert {by_number[number] for number in run.step.after} <= succeeded, (run.argv, script)
                claims += len(run.step.after)
    assert claims > 200
