"""Which commands reach a rule's paths."""

import pytest

from tests.policy.labelled import gates
from tests.policy.test_prefilter import rule_policy


@pytest.mark.parametrize(
    ("pattern", "command", "is_held"),
    [
        ("/data/**", "rm /data/a/b.db", True),
        ("/data/**", "rm /DATA/a", True),
        ("/data/**", "mv /data /old", True),
        ("/data/**", "rm /d*/a", True),
        ("/data/**", "rm '/d*/a'", False),
        ("/data/**", "rm /database/a", False),
        ("/data/**", "rm ./data/a", False),
        ("/data/**", "cat /data/a", False),
        ("/srv/app/*.db", "rm /srv/app/users.*", True),
        ("/srv/app/*.db", "rm /srv/app/*.log", False),
        ("/srv/app/*.db", "find /srv -name users.db -delete", True),
        ("/srv/app/*.db", "mv /srv /old", True),
        ("~/notes/**", "echo > /home/dev/notes/a", True),
        ("~/notes/**", "echo > notes/a", False),
        ("migrations/*.sql", "sed -i s/a/b/ db/migrations/1.sql", True),
        ("migrations/*.sql", "rm -r db/migrations", True),
        ("migrations/*.sql", "rm */1.sql", True),
        ("migrations/*.sql", "rm -r build", False),
        ("migrations/*.sql", "rm */*", False),
        (".vault/key", "rm .v*/key", True),
        (".vault/key", "rm */key", False),
    ],
)
def test_a_write_reaches_a_path_by_name_by_glob_or_through_its_folder(pattern, command, is_held):
    assert ("a.b" in gates(command, policy=rule_policy({"writes": [pattern]}))) == is_held


def test_an_exclusion_wins():
    policy = rule_policy({"writes": ["/data/**", "!*.tmp"]})
    assert (gates("rm /data/a.tmp", policy=policy), gates("rm /data/a.db", policy=policy)) == (set(), {"a.b"})


@pytest.mark.parametrize(
    ("command", "is_held"),
    [("grep -r token ~/.config", True), ("grep -r token ~", True), ("grep -r token .config", False)],
)
def test_a_search_reaches_a_hidden_file_only_through_the_home_folder(command, is_held):
    assert ("a.b" in gates(command, policy=rule_policy({"reads": [".config/tool/key"]}))) == is_held
