"""Editing an agent's settings files, and leaving all else in them as it was."""
