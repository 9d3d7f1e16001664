"""Where a step runs when a `cd` fails. Real bash is the judge."""

import os
import random

import pytest

from interlock.model.text import UNKNOWN, arg
from interlock.readers.shell.detours import MAX_DETOURS
from tests.readers.shell.recording import ROUNDS, Sandbox, predict
from tests.readers.shell.scripts import BASH


def detours_of_z(script, sees_disk=True):
    runs = predict(script, "/h/p", sees_disk=sees_disk).runs
    return {(each.missing, each.cwd) for run in runs if run.program == "z" for each in run.step.detours}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cd a; z", {("/h/p/a", "/h/p")}),
        ("cd a; make; cd ..; z", {("/h/p/a", "/h")}),
        ("cd a && make; cd ..; z", {("/h/p/a", "/h")}),
        ("cd a; cd ../b && z", {("/h/p/a", "/h/b"), ("/h/p/a", "/h/p")}),
        ("cd .. ; cd a; cd -; z", {("/h/a", "/h/p")}),
        ("pushd .. ; pushd a; popd; z", {("/h/a", "/h/p")}),
        ("cd a; sh -c 'cd ..; z'", {("/h/p/a", "/h")}),
        ("cd a; env -C b z", {("/h/p/a", "/h/p/b")}),
        ("cd a && z", set()),
        ("cd a || exit; cd ..; z", set()),
        ("set -e; cd a; cd ..; z", set()),
        ("(cd a; make); z", set()),
        ("cd ..; z", set()),
        ("pushd a; make; popd; z", set()),
    ],
)
def test_a_step_knows_where_it_runs_if_a_folder_is_missing(script, expected):
    assert detours_of_z(script) == expected


def test_without_the_disk_no_detour_is_kept():
    assert not detours_of_z("cd a; z", sees_disk=False)


@pytest.mark.parametrize(
    "script", ["".join(f"cd s{n}; make; " for n in range(200)) + "z", "while x; do cd a; z; done"]
)
def test_past_the_cap_a_detour_leads_to_an_unknown_folder(script):
    assert UNKNOWN in {cwd for _, cwd in detours_of_z(script)}


def test_branches_do_not_add_up_to_more_detours_than_the_cap():
    script = "".join(f"x && cd /s{n}\n" for n in range(100)) + "z"
    assert max(len(run.step.detours) for run in predict(script, sees_disk=True).runs) <= MAX_DETOURS


def test_the_detours_of_all_steps_together_are_capped():
    runs = predict("cd a; cd b; cd c; cd d; " + "x; " * 500, sees_disk=True).runs
    assert len(runs[0].step.detours) == 15
    assert [(each.missing, each.cwd) for each in runs[-1].step.detours] == [("", UNKNOWN)]


def test_a_path_is_moved_as_the_relative_one_that_it_was():
    (detour,) = predict("cd a; z", "/h/p", sees_disk=True).runs[0].step.detours
    assert detour.moved(arg("/h/p/a/*.o", (0, 0))) == "/h/p/*.o"
    assert detour.moved(arg("/h/p/b", (0, 0))) == "/h/b"


def random_moves(chance, depth):
    if depth == 0:
        folder = chance.choice(["a", "b", "..", "../a", "a/a"])
        return chance.choice([f"cd {folder}"] * 4 + [f"pushd {folder}", "popd", "cd -", "cd ..", "fails"])
    a, b = (random_moves(chance, chance.randrange(depth)) for _ in range(2))
    forms = [f"{a}; {b}"] * 3 + [f"{a} && {b}", f"{a} || {b}", f"( {a} ); {b}", f"{a} || exit; {b}"]
    forms += [f"if {a}; then {b}; fi", f"for v in 1 2; do {a}; done"]
    return f'{{ {chance.choice(forms)}; run {chance.randrange(10**6)} "$PWD"; }}'


@pytest.mark.skipif(not BASH, reason="bash is not installed")
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_the_folder_that_real_bash_is_in_is_among_those_kept(seed, tmp_path):
    start = tmp_path.joinpath(*"cdefghijkl")
    for folder in ("a/b", "../a"):
        (start / folder).mkdir(parents=True)
    sandbox, chance = Sandbox(start), random.Random(seed)
    detours_taken = 0
    for _ in range(150):
        script = random_moves(chance, 3)
        ran, _ = sandbox.run(BASH, "-c", script)
        predicted = predict(script, start, sees_disk=True).runs
        for _, label, cwd in (run for run in ran if run[0] == "run"):
            runs = [run for run in predicted if run.argv[1:2] == [label]]
            if any(run.cwd == cwd or UNKNOWN in run.cwd for run in runs):
                continue
            detours = [each for run in runs for each in run.step.detours if not os.path.isdir(each.missing)]
            assert any(each.cwd == cwd or UNKNOWN in each.cwd for each in detours), script
            detours_taken += 1
    assert detours_taken > 40
