"""Which commands are the same act, and so are covered by one standing approval."""

import pytest

from tests.policy.labelled import CWD, POLICY, classify


def act(command):
    return classify(POLICY, command, CWD).findings[0].act


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("git push -f origin topic", "git status && git push origin topic --force 2>&1 | tail -3"),
        ("git commit -n -m one", "git add . && timeout 60 git commit --no-verify -m two"),
        ("rm -r /srv/cache", "cd /srv && rm -r ./cache"),
    ],
)
def test_harmless_text_around_an_act_does_not_change_it(first, second):
    assert act(first) == act(second) != ""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("git push -f origin topic", "git push -f origin main"),
        ("git push -f origin topic", "git -C ../other push -f origin topic"),
        ("git push -f origin topic", "git -c remote.origin.url=elsewhere push -f origin topic"),
        ("git push --force-with-lease origin topic", "git push --force origin topic"),
        ("terraform destroy", "cd prod && terraform destroy"),
        ("terraform destroy", "TF_WORKSPACE=prod terraform destroy"),
        ("echo 'drop table a' | psql", "echo 'drop table b' | psql"),
        ("doppler run -c dev -- dropdb shop", "doppler run -c prod -- dropdb shop"),
        ("cd /srv/a && rm -r cache", "cd /srv/b && rm -r cache"),
    ],
)
def test_another_target_is_another_act(first, second):
    assert "" != act(first) != act(second) != ""


@pytest.mark.parametrize(
    "command",
    ['git push -f origin "$BRANCH"', "ssh host 'dropdb shop'", 'eval "$X"', 'cd "$D" && dropdb shop'],
)
def test_an_act_whose_target_is_not_known_has_no_words(command):
    assert act(command) == ""
