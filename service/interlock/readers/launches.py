"""The programs that a program starts."""

from interlock.readers.programs.launching import LAUNCHERS, is_launcher, launches

__all__ = ["LAUNCHERS", "is_launcher", "launches"]
