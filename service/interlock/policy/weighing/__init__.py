"""Deciding what an examined call puts at stake, and so which of its findings stand."""

from interlock.policy.weighing.weighing import weigh

__all__ = ["weigh"]
