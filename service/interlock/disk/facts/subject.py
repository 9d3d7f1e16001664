"""What a finding acts on."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Subject:
    """The invocation behind a match, for whoever wants to look at what it would act on."""

    command: str
    """The program, with its subcommand if it is git."""
    cwd: str
    options: tuple[str, ...]
    operands: tuple[str, ...]
    causes: tuple[str, ...]
    is_remote: bool
    """Whether it runs on another host or in a container."""
    is_first: bool = True
    """Whether no git command or setting comes before it, so that it meets the repository as it is."""
    is_alone: bool = True
    """Whether the command does nothing else that is gated."""
