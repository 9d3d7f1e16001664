"""Telling quickly that a call reaches no rule, so that it need not be read."""
