"""Answers to an evaluation's questions: what a script says, how git is set up, and what an act would lose.

All of it is read-only and blocking. `interlock.disk.git` says how git is kept from running anything else.
"""

from interlock.disk.facts.answers import Look, answer

__all__ = ["Look", "answer"]
