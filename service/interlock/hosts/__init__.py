"""Decisions for an agent's host: resume mode, run args and interaction."""
