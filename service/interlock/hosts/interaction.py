"""Whether a host reaches its human by a desktop dialog or a browser page."""

from dataclasses import dataclass
from enum import StrEnum
from ipaddress import ip_address


class Interaction(StrEnum):
    NATIVE = "native"
    BROWSE = "browse"


class DecidingFact(StrEnum):
    """Each value is the fact in words."""

    ATTENDED = "the server is on loopback, outside SSH, with a desktop"
    NOT_LOOPBACK = "the server is not bound to loopback, so its user may be elsewhere"
    SSH_SESSION = "the server was started over SSH"
    UNKNOWN_PLATFORM = "this platform has no known dialog"
    NO_DISPLAY = "neither DISPLAY nor WAYLAND_DISPLAY is set"
    NO_DIALOG_PROGRAM = "neither zenity nor kdialog is on the path"

    @property
    def interaction(self) -> Interaction:
        return Interaction.NATIVE if self is DecidingFact.ATTENDED else Interaction.BROWSE


@dataclass(frozen=True, slots=True, kw_only=True)
class HostFacts:
    """An empty value is unset."""

    bind_host: str
    platform: str
    ssh_connection: str = ""
    ssh_tty: str = ""
    display: str = ""
    wayland_display: str = ""
    has_dialog_program: bool = False


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def resolve_interaction(host: HostFacts) -> DecidingFact:
    """The first fact that rules out a dialog, or that none does."""
    if not is_loopback(host.bind_host):
        return DecidingFact.NOT_LOOPBACK
    if host.ssh_connection or host.ssh_tty:
        return DecidingFact.SSH_SESSION
    if host.platform in ("darwin", "win32"):
        return DecidingFact.ATTENDED
    if host.platform != "linux":
        return DecidingFact.UNKNOWN_PLATFORM
    if not (host.display or host.wayland_display):
        return DecidingFact.NO_DISPLAY
    return DecidingFact.ATTENDED if host.has_dialog_program else DecidingFact.NO_DIALOG_PROGRAM
