"""Interlock: the policy decision service that coding agents ask before they act."""
