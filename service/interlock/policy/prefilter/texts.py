"""Passing a shell text whose commands are all harmless."""

from interlock.policy.prefilter.place import Place
from interlock.policy.prefilter.plain_text import PlainCommand, plain_commands
from interlock.policy.prefilter.profiles.profile import ONLY_PIPED
from interlock.policy.prefilter.sequence import Sequence

_LONGEST_TEXT = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_MOST_WORK = 500_000
"""Commands times characters, since each command may be tested with all that the earlier ones wrote."""


def passes_text(text: str, place: Place, sees_disk: bool) -> bool:
    if not place.is_quiet or len(text) > _LONGEST_TEXT or "\r" in text or "\0" in text:
        return False
    commands = plain_commands(text)
    is_plain = not (commands and commands[-1][-1])
    if not is_plain or len(commands) * len(text) > _MOST_WORK:
        return False
    profile_of, sequence = place.profiles.of, None
    for groups in commands:
        pipe, program, arguments, writes, reads, expands, _, tag, _, _, _ = groups
        profile = profile_of(program)
        is_bare = not (writes or reads or expands or tag or (sequence and sequence.has_changed_input))
        fed = ONLY_PIPED if pipe else ""
        if is_bare and profile.stands_alone and profile.is_harmless(arguments, fed, sees_disk):
            continue
        sequence = sequence or Sequence(place, sees_disk)
        if not sequence.passes(PlainCommand(*groups)):
            return False
    return True
