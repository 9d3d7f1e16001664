"""Passing a shell text, by the quickest test that will do for it."""

from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.place import Place
from interlock.policy.prefilter.plain_text import Groups, PlainCommand, plain_commands
from interlock.policy.prefilter.profiles.profile import ONLY_PIPED
from interlock.policy.prefilter.runs import Runs
from interlock.policy.prefilter.walk.walk import WALKED_PROGRAMS, Walk

_LONGEST_TEXT = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_MOST_WORK = 500_000
"""Commands times characters, since each command may be tested with all that the earlier ones wrote."""


def passes_text(text: str, place: Place, sees_disk: bool) -> bool:
    if not place.is_quiet or len(text) > _LONGEST_TEXT or "\r" in text or "\0" in text:
        return False
    commands = plain_commands(text)
    if len(commands) * len(text) > _MOST_WORK:
        return False
    try:
        if not _test_as_list(commands, place, sees_disk):
            Walk(place, sees_disk).through(commands)
    except DoubtError:
        return False
    return True


def _test_as_list(commands: list[Groups], place: Place, sees_disk: bool) -> bool:
    """Test a text that is only a list of commands, as most are. Returns False for one that needs a `Walk`."""
    profile_of, runs = place.profiles.of, None
    for groups in commands:
        joiner, keywords, program, arguments, writes, reads, _, expands, tag, _, _, rest = groups
        if rest:
            raise DoubtError
        if keywords or expands:
            return False
        profile = profile_of(program)
        has_more = writes or reads or tag or (runs and (runs.written or runs.exported))
        fed = ONLY_PIPED if joiner == "|" else ""
        if profile.stands_alone and not has_more and profile.is_harmless(arguments, fed, sees_disk):
            continue
        if program in WALKED_PROGRAMS:
            return False
        runs = runs or Runs(place, sees_disk)
        runs.test_command(PlainCommand(*groups))
    return True
