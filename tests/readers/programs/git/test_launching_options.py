"""The pattern by which the prefilter knows that git may run a command."""

import re

from interlock.readers.programs.git import reading
from interlock.readers.programs.git.options import SUBCOMMANDS


def test_it_matches_each_way_to_cut_such_an_option_short():
    spellings = {
        name[:length]
        for verb, table in SUBCOMMANDS.items()
        if verb not in reading.LAUNCHING_SUBCOMMANDS
        for name in reading._COMMAND_OPTIONS
        for length in range(len("--x"), len(name) + 1)
        if table.name(name[:length]) == name
    }
    assert {"--exec", "--rece", "--upl"} <= spellings
    assert [each for each in spellings if not re.match(reading.LAUNCHING_OPTIONS, f"{each}=sh")] == []
