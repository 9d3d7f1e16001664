"""Telling quickly that a call reaches no rule, so that it need not be read.

The prefilter is an allow-list: it passes only text that is plain, and whose every command it knows to be
harmless. All else is read in full. Property tests hold it to never changing an evaluation, and
`prefilter = false` in a policy turns it off.

`plain_text` cuts a text into commands, and `texts` shows each to its program's profile. Most calls end there.
`runs` keeps track of `cd`, written files and exported variables, and `walk` of loops and expansions.
"""

from interlock.policy.prefilter.calls import Prefilter

__all__ = ["Prefilter"]
