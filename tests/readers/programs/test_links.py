import pytest

from tests.policy.labelled import gates


@pytest.mark.parametrize(
    ("command", "gate"),
    [
        ("ln -s ~/.claude/settings.json x && echo '{}' > x", "interlock.tamper"),
        ("ln .claude/settings.json x; sed -i d x", "interlock.tamper"),
        ("ln -s ../.claude src/c && rm src/c/settings.json", "interlock.tamper"),
        ("ln -sr .claude src/c && rm src/c/settings.json", "interlock.tamper"),
        ("ln -s -t src ~/.codex && tee src/.codex/hooks.json", "interlock.tamper"),
        ("ln -s ~/.ssh/id_ed25519 key && cat key", "secrets.exposure"),
        ("git log --output=.claude/settings.json", "interlock.tamper"),
        ("git -C .codex archive -o hooks.json HEAD", "interlock.tamper"),
    ],
)
def test_a_rule_for_a_path_sees_through_a_new_link_and_gits_output(command, gate):
    assert gates(command) == {gate}


@pytest.mark.parametrize(
    "command",
    [
        "ln -s ~/.claude/settings.json x && rm x",
        "ln -s .claude .agents && rm -rf .agents",
        "ln -s .claude .agents && echo x > .agents/notes.md",
        "ln -s ~/.claude/settings.json x && ln -sf other x",
        "ln -s ~/.claude && rm -rf dist",
        "ln -s ~/.claude src/ && echo > src/settings.json",
        "git log --output-indicator-new=x .claude/settings.json",
        "git merge-file -p .claude/settings.json a b",
    ],
)
def test_what_leaves_the_target_alone_passes(command):
    assert gates(command) == set()
