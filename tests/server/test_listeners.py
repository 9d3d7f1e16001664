"""Ports, Unix sockets, TLS and the reasons for refusing to start."""

import ssl
import urllib.request
from types import SimpleNamespace

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub
from tests.support import calls
from tests.support.calls import refused
from tests.support.server import Server, Stub


def refusal(folder, *flags, **options):
    """What a server says as it declines to start."""
    server = Server(folder, *flags, **options).launch()
    try:
        assert server.process.wait(60) != 0
    finally:
        server.kill()
    assert "Traceback" not in server.errors
    return server.errors


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pki"), trustme.CA()
    identity = authority.issue_cert("127.0.0.1")
    for name, pem in (
        ("ca", authority.cert_pem),
        ("cert", identity.cert_chain_pems[0]),
        ("key", identity.private_key_pem),
    ):
        pem.write_to_path(folder / name)
    flags = [f"--tls-cert={folder}/cert", f"--tls-key={folder}/key"]
    return SimpleNamespace(authority=authority, flags=flags, ca=folder / "ca")


def over_tls(server, pki, identity=None):
    pair = (identity.private_key_pem.bytes(), identity.cert_chain_pems[0].bytes()) if identity else ()
    credentials = grpc.ssl_channel_credentials(pki.ca.read_bytes(), *pair)
    channel = grpc.secure_channel(server.address, credentials, [("grpc.enable_http_proxy", 0)])
    return SimpleNamespace(agent=Stub(PolicyServiceStub(channel), None))


def healthz(server, context):
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    with urllib.request.build_opener(*handlers).open(f"https://{server.http}/healthz", timeout=60) as reply:
        return reply.status


def test_it_prints_its_ports_and_reports_its_health(shared_server):
    assert shared_server.address in shared_server.output
    assert shared_server.http in shared_server.output
    for service in ("", "interlock.v1.PolicyService", "interlock.v1.ReviewService"):
        reply = health_pb2_grpc.HealthStub(shared_server.channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_a_busy_port_fails_loudly_without_using_up_the_reviewer_token(shared_server, tmp_path):
    for flag, address in (("--listen", shared_server.address), ("--http", shared_server.http)):
        assert f"cannot listen on {address}" in refusal(tmp_path, flag, address, reviewer_token=None)
    with Server(tmp_path, reviewer_token=None) as server:
        assert "ilk_reviewer_" in server.output


def test_a_unix_socket_is_private_locked_and_reusable_after_a_crash(start_server, tmp_path_factory):
    path = tmp_path_factory.mktemp("u") / "s"
    server = start_server(f"--listen=unix://{path}")
    assert path.stat().st_mode & 0o777 == 0o660
    assert "another server holds it" in refusal(path.parent, f"--listen=unix:{path}")
    assert calls.decide(server, "s", "ls").allowed
    assert calls.decide(server.restart(), "s", "ls").allowed


def test_a_file_in_the_sockets_place_is_left_alone(tmp_path_factory):
    path = tmp_path_factory.mktemp("u") / "notes"
    path.write_text("keep")
    assert "cannot listen" in refusal(path.parent, f"--listen=unix:{path}")
    assert path.read_text() == "keep"


@pytest.mark.parametrize(
    ("flags", "options", "advice"),
    [
        (["--listen=0.0.0.0:0"], {}, "INTERLOCK_AGENT_TOKEN"),
        (["--listen=7411"], {}, "HOST:PORT"),
        ([], {"agent_token": "same", "reviewer_token": "same"}, "approve themselves"),
        ([], {"database": "mysql://localhost/db"}, "postgresql://"),
        ([], {"database": "sqlite:///:memory:"}, "name a file"),
        ([], {"database": f"sqlite:///{__file__}/db"}, "cannot open the database"),
        ([f"--tls-cert={__file__}"], {}, "--tls-key"),
        ([f"--tls-cert={__file__}", f"--tls-key={__file__}"], {}, "PEM"),
        ([], {"policy": "no_such_key = 1"}, "no_such_key"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, flags, options, advice):
    assert advice in refusal(tmp_path, *flags, **options)


def test_tls_covers_both_ports(start_server, pki):
    server = start_server(*pki.flags)
    assert calls.decide(over_tls(server, pki), "s", "ls").allowed
    assert healthz(server, ssl.create_default_context(cafile=pki.ca)) == 200
    with refused("UNAVAILABLE", ""):
        calls.classify(server, "ls")


def test_a_client_certificate_names_the_agent(start_server, pki):
    server = start_server(*pki.flags, f"--tls-client-ca={pki.ca}")
    one, two = (over_tls(server, pki, pki.authority.issue_cert(name)) for name in ("one.test", "two.test"))

    calls.depart(one, "s")

    assert calls.sql(server.database, "SELECT owner FROM sessions") == [("certificate:one.test",)]
    with refused("PERMISSION_DENIED", "NOT_YOUR_SESSION"):
        calls.depart(two, "s")
    for identity in (None, trustme.CA().issue_cert("one.test")):
        with refused("UNAVAILABLE", ""):
            calls.classify(over_tls(server, pki, identity), "ls")
    with pytest.raises(OSError):  # noqa: PT011 - the error depends on when the handshake is cut
        healthz(server, ssl.create_default_context(cafile=pki.ca))
