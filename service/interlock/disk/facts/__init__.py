"""What the disk says about a command: the aliases that it would use, and what it would destroy.

All of it is read-only and blocking. Git is never run, so nothing that a repository configures is either.
"""

from interlock.disk.facts.answers import answer
from interlock.disk.facts.inquiry import what_would_be_lost

__all__ = ["answer", "what_would_be_lost"]
