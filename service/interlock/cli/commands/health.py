"""`interlock health`."""

import socket

import click

from interlock.server.settings import Address

_TIMEOUT_SECONDS = 3


@click.command()
@click.option(
    "--http",
    "address",
    help="Where the server serves HTTP.",
    envvar="INTERLOCK_HTTP",
    show_envvar=True,
    show_default=True,
    type=Address.parse,
    metavar="ADDRESS",
    default="127.0.0.1:7412",
)
@click.option(
    "--tls-cert",
    help="Given if the server was given one.",
    envvar="INTERLOCK_TLS_CERT",
    show_envvar=True,
    metavar="FILE",
)
def command(address: Address, tls_cert: str | None) -> None:
    """Exit with 0 if the server on this host responds.

    This is for a container's probe: it reads the server's own variables and needs no credential.
    """
    try:
        with _connect(address) as connection:
            (_shake_hands if tls_cert else _ask)(connection)
    except OSError as error:
        raise click.ClickException(f"no healthy server at {address}: {error.strerror or error}") from None
    click.echo("ok")


def _connect(address: Address) -> socket.socket:
    if not address.path:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address.host, address.host)
        return socket.create_connection((host, address.port), _TIMEOUT_SECONDS)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_TIMEOUT_SECONDS)
    connection.connect(str(address.path))
    return connection


def _ask(connection: socket.socket) -> None:
    connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
    with connection.makefile("rb") as reply:
        status = reply.readline(80)
    if status.split()[1:2] != [b"200"]:
        raise ConnectionError(f"it replied {status!r}")


def _shake_hands(connection: socket.socket) -> None:
    """Only a running event loop can, and a request might need a client certificate. Nothing is sent."""
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.wrap_socket(connection).close()
