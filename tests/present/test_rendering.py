import pytest
from markdown_it import MarkdownIt

from interlock.model.decisions import Approver, Decision, DecisionKind, Scope
from interlock.model.gates import Tier
from interlock.model.visible import visible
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
