"""Telling quickly that a call reaches no rule, so that it need not be read. `prefilter = false` turns it off.

It is an allow-list: it passes only text that is plain, and whose every command it knows to be harmless.
All else is read in full. A property test holds it to never changing an evaluation.
"""

from interlock.policy.prefilter.commands import Prefilter

__all__ = ["Prefilter"]
