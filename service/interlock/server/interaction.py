"""How this server reaches its human, decided once at start."""

import os
import sys
from dataclasses import dataclass

from interlock.hosts.interaction import DecidingFact, HostFacts, Interaction, resolve_interaction
from interlock.server.notify import programs
from interlock.server.settings import Settings, StartupError


@dataclass(frozen=True, slots=True)
class Backend:
    program: programs.Program | None
    """None for the inbox alone."""
    reason: str

    def __str__(self) -> str:
        choice = f"native ({self.program.__name__} dialogs)" if self.program else "browse (the inbox alone)"
        return f"{choice}, because {self.reason}"


def choose_backend(settings: Settings) -> Backend:
    program = programs.find(sys.platform)
    if settings.interaction == "auto":
        # One address that other machines can reach is enough to rule out a dialog.
        hosts = ["localhost" if a.path else a.host for a in (*settings.listen, settings.http)]
        facts = [resolve_interaction(_host_facts(host, has_dialog_program=bool(program))) for host in hosts]
        fact = DecidingFact.NOT_LOOPBACK if DecidingFact.NOT_LOOPBACK in facts else facts[0]
        if fact.interaction is Interaction.BROWSE:
            return Backend(None, fact)
        return Backend(program, fact if program else "no dialog program is on the path")
    if settings.interaction == Interaction.BROWSE:
        program = None
    elif not program:
        raise StartupError(
            "--interaction native needs a dialog program on the path; install zenity or kdialog"
        )
    return Backend(program, "--interaction says so")


def _host_facts(bind_host: str, has_dialog_program: bool) -> HostFacts:
    return HostFacts(
        bind_host=bind_host,
        platform=sys.platform,
        ssh_connection=os.environ.get("SSH_CONNECTION", ""),
        ssh_tty=os.environ.get("SSH_TTY", ""),
        display=os.environ.get("DISPLAY", ""),
        wayland_display=os.environ.get("WAYLAND_DISPLAY", ""),
        has_dialog_program=has_dialog_program,
    )
