import pytest
from markdown_it import MarkdownIt

from interlock.model.decisions import Approver, Decision, DecisionKind, Scope
from interlock.model.gates import Tier
from interlock.model.visible import visible, visible_code, visible_prose
from interlock.present.markdown import render

HOSTILE = [
    "fine\n\n### 2027-01-01T00:00:00Z · git.force-push · hard · user",
    "a\rb\u2028c\x85d",
    "<script>x</script> <!--",
    "![pixel](https://example.com/p) [link](https://example.com)",
    "`code` **bold** _it_ ~~gone~~ &amp; \\*",
    "\x1b[2J\u202egnp",
]


def entry(**fields):
    text = dict.fromkeys(("session_id", "default", "chosen", "why", "cost_if_wrong", "policy_revision"), "x")
    fixed = {
        "kind": DecisionKind.DEPARTURE,
        "gate": "tests.weaken",
        "tier": Tier.SOFT,
        "approver": Approver.AGENT,
    }
    return Decision(**text | fixed | fields)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("naïve 日本語 😀 a\\b", "naïve 日本語 😀 a\\b"),
        ("a\nb\tc\x1b\x7f\x9b", r"a\nb\tc\x1b\x7f\x9b"),
        ("\u202e\u200b\u2028\u2029\xa0", r"\u202e\u200b\u2028\u2029\xa0"),
        ("a\ufe0f\U000e0100\U000e0041\u3164", r"a\ufe0f\U000e0100\U000e0041\u3164"),
    ],
)
def test_only_what_cannot_be_seen_is_spelled_out(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "\u26a0\ufe0f careful, 1\ufe0f\u20e3 first",
        "\U0001f469\U0001f3fd\u200d\U0001f4bb \u2764\ufe0f\u200d\U0001f525 \U0001fa77",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
        "\u0d05\u0d35\u0d28\u0d4d\u200d ok",
        "\u845b\U000e0100\u57ce\u3000\u5e02",
        "all:\n\tmake",
    ],
    ids=ascii,
)
def test_ordinary_writing_is_left_as_it_is(text):
    assert visible_code(text) == visible_prose(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "r\u200dm",
        "main\ufe0f",
        "\U0001f600\ufe0f\ufe0f",
        "\U0001f600\u200d;",
        "\u0645\u200c\u200c\u062e",
        "\U0001f3f4\U000e0072\U000e006d\U000e007f",
        "\u05d0\u202e",
        "a\u200f1",
    ],
    ids=ascii,
)
def test_the_same_characters_show_where_they_could_disguise(text):
    assert "\\" in visible_code(text)
    assert "\\" in visible_prose(text)


@pytest.mark.parametrize("text", ["Oui\u00a0!", "\u05e9\u05dc\u05d5\u05dd\u200f!"], ids=ascii)
def test_only_prose_keeps_typographic_spaces_and_direction_marks(text):
    assert visible_prose(text) == text != visible_code(text)


@pytest.mark.parametrize("text", HOSTILE)
@pytest.mark.parametrize(
    "field", ["gate", "chosen", "why", "revisit_when", "tool_call_id", "comment", "slice"]
)
def test_a_markdown_reader_sees_hostile_text_as_text(field, text):
    def parsed(value):
        scope = Scope.SLICE if field == "slice" else Scope.ONCE
        blocks = MarkdownIt().enable("strikethrough").parse(render(entry(scope=scope, **{field: value})))
        return [token for block in blocks for token in block.children or [block]]

    tokens = parsed(text)
    assert [token.type for token in tokens] == [token.type for token in parsed("plain")]
    assert any(visible(text) in token.content for token in tokens)


def test_ordinary_text_is_written_as_it_is():
    text = "skip test_login (see #12) && note: a -> b, 100%"
    assert f"- **Chosen:** {text}\n" in render(entry(chosen=text))


def test_a_refusal_cannot_be_read_as_an_approval_and_a_cut_says_so():
    markdown = render(entry(kind=DecisionKind.DECLINE, chosen="x" * 20_000))
    assert "- **Outcome:** declined\n" in markdown
    assert "… (3,616 more characters)\n" in markdown
