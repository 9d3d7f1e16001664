"""Telling quickly that a call reaches no rule, so that it need not be read.

The prefilter is an allow-list: it passes only text that is plain, and whose every command it knows to be
harmless. All else is read in full. Property tests hold it to never changing an evaluation, and
`prefilter = false` in a policy turns it off.

`plain_text` cuts a text into commands, and `texts` shows each to its program's profile. Most calls end there.
For the rest, `sequence` keeps track of `cd`, written files and variables.
"""

from interlock.policy.prefilter.calls import Prefilter

__all__ = ["Prefilter"]
