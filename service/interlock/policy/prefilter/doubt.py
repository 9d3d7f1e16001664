"""How the prefilter gives up."""


class DoubtError(Exception):
    """The text may not be harmless, and must be read in full."""
