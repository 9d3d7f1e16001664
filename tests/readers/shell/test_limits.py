import pytest

from interlock.policy.evaluate import classify
from interlock.readers.limits import MAX_COMMAND_LENGTH, MAX_NESTING
from tests.policy.labelled import POLICY, gates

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
def test_small_text_that_explodes_is_refused(command):
    assert "more than" in refusal(command)
