import pytest

from interlock.readers import limits
from interlock.readers.limits import MAX_COMMAND_LENGTH, MAX_NESTING
from tests.policy.labelled import POLICY, classify, gates
from tests.readers.shell.recording import predict

NESTINGS = {
    "substitution": ("echo $(", ")"),
    "quoted substitution": ('echo "$(', ')"'),
    "default": ("${x:-", "}"),
    "subshell": ("( ", " )"),
    "group": ("{ ", "; }"),
    "if": ("if a; then ", "; fi"),
    "for": ("for x in a; do ", "; done"),
    "while": ("while a; do ", "; done"),
    "case": ("case a in a) ", ";; esac"),
    "wrapper": ("nice ", ""),
    "eval": ("eval ", ""),
}


def nested(kind, depth, command):
    opening, closing = NESTINGS[kind]
    return opening * depth + command + closing * depth


def refusal(command):
    (finding,) = classify(POLICY, command).findings
    assert finding.gate == "shell.unreadable"
    return finding.reason


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_is_followed_up_to_the_limit(kind):
    assert gates(nested(kind, MAX_NESTING, "git push -f")) == {"git.force-push"}
    assert not gates(nested(kind, MAX_NESTING, "ls"))


@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 5_000])
@pytest.mark.parametrize("kind", NESTINGS)
def test_deeper_nesting_is_refused(kind, depth):
    assert "nests more than 64" in refusal(nested(kind, depth, "ls"))


def test_text_is_read_up_to_the_limit_and_refused_beyond():
    command = "cat <<EOF\n{}\nEOF\ngit push -f"
    body = ("x" * 79 + "\n") * 14_000
    fitting = command.format(body[: MAX_COMMAND_LENGTH - len(command) + 2])
    assert len(fitting) == MAX_COMMAND_LENGTH
    assert gates(fitting) == {"git.force-push"}
    assert "longer than 1,048,576" in refusal(fitting + " ")


@pytest.mark.parametrize("joiner", [" | ", " && ", "; ", "\n"])
def test_a_long_list_is_read_to_its_end(joiner):
    assert gates(joiner.join(["x=1 ls"] * 3_000 + ["git push -f"])) == {"git.force-push"}


@pytest.mark.parametrize(
    "command",
    [
        "a=x; " + "a=$a$a; " * 40,
        "rm $x " + "{a,b}" * 40,
        "for a in {1..40}; do " * 4 + "x=$a" + "; done" * 4,
        "".join(f"f{n}() {{ f{n + 1}; f{n + 1}; }}; " for n in range(30)) + "f0 $x",
        "echo 'sh s' > s; sh s",
    ],
)
def test_small_text_that_explodes_is_refused(command, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 10_000)
    assert "more than" in refusal(command)


@pytest.mark.parametrize(
    "wrapper", ["sudo --new ", "xargs --new ", "docker exec --new c ", "ssh --new host "]
)
def test_wrappers_that_can_each_be_read_in_several_ways_are_soon_refused(wrapper, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 3_000)
    assert "may each start several" in classify(POLICY, wrapper * 20 + "ls").findings[0].reason
    assert "git.force-push" in gates(wrapper * 3 + "git push -f")


@pytest.mark.parametrize(
    "command",
    [
        "for a in {1..40}; do " * 2 + ":" + "; done" * 2,
        "".join(f"f{n}() {{ f{n + 1}; f{n + 1}; }}; " for n in range(12)) + "f0",
        "".join(f"x && A={n}; make $A\n" for n in range(50)),
    ],
)
def test_repeats_are_limited(command, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REPEATS", 500)
    assert "repeats its commands" in refusal(command + "\nrm $A")


def test_a_command_with_too_many_open_values_is_refused():
    words = [f"$V{n}" for n in range(65)]
    assert "more than 64 words" in refusal(lines("x && VN=a", 65) + " ".join(["rm", *words]))


def test_a_command_that_exports_too_many_variables_is_refused():
    assert "exports more than 512" in refusal(lines("export VN=$(date)", 513) + "rm $V1")


def test_a_redirect_opens_its_file_before_the_command_changes_folder():
    assert not gates('if ! tool; then cd "$v"; fi > out; rm $x')
    assert gates("{ cd a; echo 'git push -f'; } > s; sh ../s") == {"git.force-push"}


def lines(template, count):
    return "".join(template.replace("N", str(number)) + "\n" for number in range(count))


@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("cd svcN && rm -rf dist && npm run build && cd ..", "rm -rf dist"),
        ("cd packages/svcN && rm -rf dist && cd - || echo failed", ""),
        ("if [ -d svcN ]; then pushd svcN && rm -rf dist && popd; fi", ""),
        ('[ -n "$O" ] && ARGS="$ARGS --optN"', "make $ARGS"),
        ('if [ -n "$O" ]; then ARGS+=(--withN); else ARGS+=(--withoutN); fi', 'make "${ARGS[@]}"'),
        ('[ -d /optN ] && export PATH="/optN/bin:$PATH"', "rm -rf dist"),
        ('[ -n "$O" ] && export FLAGN=1; make', ""),
    ],
)
def test_values_that_would_multiply_are_read_in_linear_steps(line, end, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 100 * 200)
    assert not gates(lines(line, 100) + end)


def test_many_optional_words_in_one_command_are_each_followed():
    setup = lines('VN=; [ -n "$O" ] && VN=--optN', 40)
    command = "git push " + lines("$VN", 40).replace("\n", " ")
    assert not gates(setup + command)
    assert gates(setup.replace("--opt3\n", "--dry-run\n").replace("--opt17", "-f") + command) == {
        "git.force-push"
    }


@pytest.mark.parametrize("place", [0, 20, 99])
def test_no_word_is_lost_among_values_that_multiply(place):
    script = lines('[ -n "$O" ] && ARGS="$ARGS --optN "', 100).replace(f"--opt{place} ", "--force")
    assert gates(script + "git push $ARGS") == {"git.force-push"}


@pytest.mark.parametrize(
    "command",
    [
        'f() { while [ $# -gt 0 ]; do rm -rf "$1"; shift; done; }; f ' + "a " * 300 + "~",
        'set -- a b c d e f g ~; until [ -z "$1" ]; do rm -rf "$1"; shift; done',
        'f() { rm -rf "$1"; shift; [ $# -gt 0 ] && f "$@"; }; f a b c d e ~',
        'f() { rm -rf "$1"; f "$1/.."; }; f a/b/c/d/e',
        "a=x b=x c=x d=x e=x f=x g=~; while x; do rm -rf $a; a=$b; b=$c; c=$d; d=$e; e=$f; f=$g; done",
        "cd a/b/c/d/e/f/g; while x; do cd ..; done; rm -rf y",
        "d=a/b/c/d/e/f/g; while x; do d=$d/..; done; rm -rf $d",
        "d=a; for f in *; do rm -rf $d; d=~; done",
        "f() { d=~; x && return; d=a; }; f; rm -rf $d",
        "for d in ~ a; do x && break; done; rm -rf $d",
        "read " + lines("vN", 100).replace("\n", " ") + "<<< '" + "a " * 99 + "/etc'; rm -rf $v99",
        "cd ~; " + "pushd project; " * 70 + "popd; " * 70 + "rm -rf y",
        "IFS=" + "x" * 300 + ",; v=a,/etc; rm -rf $v",
        "v=a/etc; rm -rf ${v:" + " " * 70 + "1}",
        lines("cd svcN && make && cd ..", 30) + "rm -rf ../y",
        lines("x && d=$d/aN", 30).join(["d=a\n", "x && d=$d/../..\nrm -rf $d"]),
    ],
)
def test_what_a_cap_cuts_off_is_unknown_and_not_absent(command):
    assert "fs.recursive-delete" in gates(command)


@pytest.mark.parametrize(
    "command",
    [
        'list=; for f in *.o; do list="$list $f"; done; rm -rf $list',
        'list=(); while read f; do x && list+=("build/$f/x"); done; rm -rf "${list[@]}"',
        "for d in $(ls); do cd $d; rm -rf dist; cd ..; done",
        'for d in */; do cd "$d" && rm -rf dist && cd ..; done',
    ],
)
def test_a_loop_that_only_repeats_itself_leaves_nothing_unknown(command):
    assert not gates(command)


def test_a_loop_that_uses_up_its_arguments_is_followed_exactly():
    script = 'set -- a b c d e f; while [ $# -gt 0 ]; do run "./$1"; shift; done'
    assert [run.argv[1] for run in predict(script).runs if run.program == "run"] == [
        f"./{n}" for n in "abcdef"
    ]
