"""The card that every surface shows."""

import pytest

from interlock.model.approvers import Reviewer
from interlock.model.effects import ScriptLine
from interlock.model.findings import Finding
from interlock.model.gates import Gate, Tier
from interlock.model.prompts import SUPERSEDED, ApprovalQuestion, Asker, Prompt, PromptState
from interlock.present import card_text
from interlock.present.cards import card
from interlock.present.pieces import Style, headline, joined, marked


def card_for(question, **fields):
    return card(Prompt(id="p-1", session_id="s", question=question, created_at=0, deadline=1, **fields))


def approval(gate=None, **fields):
    script = ScriptLine("scripts/clean.sh", 7, "  git reset --hard")
    finding = Finding("git.reset", Tier.HARD, (0, 4), "it discards work", "git stash", script, "team.toml")
    gates = (gate or Gate("git.reset", Tier.HARD, "never reset"),)
    return ApprovalQuestion("make clean", "/src/shop/web", "", (finding,), gates, **fields)


def test_the_text_form_has_all_that_the_card_knows():
    evidence = ("It would lose 3 files:", "· a", "· b", "· c", "Could not look at the stash.")
    asker = Asker(agent="claude", project="/src/shop/", branch="main", requester="ci")
    shown = card_for(approval(evidence=evidence, description="tidy up"), asker=asker)
    assert [group.is_failure for group in shown.subject.evidence] == [False, True]
    assert [(row.label, row.text.split("\n")) for row in card_text.rows(shown, most_items=2)] == [
        ("From", ["claude in shop on main for ci"]),
        ("Command", ["make clean"]),
        (
            "Gate",
            [
                "git.reset: never reset",
                "it discards work",
                "In scripts/clean.sh, line 7: git reset --hard",
                "Safer: git stash",
                "Tier set by team.toml",
            ],
        ),
        ("At stake", ["It would lose 3 files:", "· a", "· b", "· and more, which the inbox lists"]),
        ("At stake", ["Could not look at the stash."]),
        ("The agent's reason", ["tidy up"]),
        ("Folder", ["/src/shop/web"]),
        ("Session", ["s"]),
    ]


def test_a_card_counts_its_approvers():
    gate = Gate("git.reset", Tier.HARD, "never reset", approvers=("sre", "leads"), approvals=3)
    shown = card_for(approval(gate), approvals=(Reviewer("first"),))
    assert shown.approvals == "Needs 3 approvals from sre or leads; approved so far by first."
    assert card_for(approval()).approvals == ""


def test_a_prompt_that_was_replaced_is_not_called_withdrawn():
    assert (
        "more is now at stake" in card_for(approval(), state=PromptState.CANCELLED, choice=SUPERSEDED).outcome
    )


@pytest.mark.parametrize(
    ("call", "dangerous", "expected"),
    [
        ("git push -f", "git push -f", "git push -f"),
        ("a\n  b && rm -rf / # x\nc", "rm -rf /", "b && rm -rf / # x (+2 lines)"),
        ("cd a/very/long/way/down && make all && rm -rf /", "rm -rf /", "… && make all && rm -rf /"),
        ("x" * 500, "", "x" * 160 + "…"),
    ],
)
def test_a_headline_keeps_the_dangerous_words_in_view(call, dangerous, expected):
    start = call.index(dangerous)
    line = headline(marked(call, [(start, start + len(dangerous))]))
    assert joined(line) == expected
    assert joined(piece for piece in line if piece.style is Style.MARKED) == dangerous


def test_spans_that_overlap_or_are_empty_lose_no_text():
    assert joined(marked("abcdef", [(1, 4), (2, 3), (3, 5), (0, 0), (6, 9)])) == "abcdef"
