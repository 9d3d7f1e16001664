"""Every client reads the same variables the same way."""

import socket

import grpc
import pytest
import trustme

from interlock_client.v1.gates_pb2 import VERDICT_DENY
from interlock_client.v1.policy_pb2 import ClassifyCommandResponse
from tests.clients.driver import Driver
from tests.support.server import clean_environment

REPLY = [ClassifyCommandResponse(verdict=VERDICT_DENY)]


def reaches(driver):
    return driver.call("ClassifyCommand", command="ls").get("verdict") == "VERDICT_DENY"


def test_the_agent_token_is_sent_and_the_reviewers_is_not(driver, scripted):
    server = scripted(REPLY)
    driver.connect(server.address, agent_token="mine\r\n", reviewer_token="theirs")
    assert reaches(driver)
    assert server.metadata["authorization"] == "Bearer mine"

    driver.connect(server.address, reviewer_token="theirs")
    assert reaches(driver)
    assert "authorization" not in server.metadata


def test_a_unix_socket(driver, scripted, nowhere):
    driver.connect(scripted(REPLY, listen=nowhere).address)
    assert reaches(driver)


def test_loopback_ignores_a_proxy(driver_argv, scripted, tmp_path):
    port = scripted(REPLY).address.split(":")[1]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        env = {"https_proxy": proxy, "HTTPS_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}
        with Driver(driver_argv, clean_environment(tmp_path) | env) as driver:
            for host in ("127.0.0.1", "localhost"):
                driver.connect(f"{host}:{port}")
                assert reaches(driver)


def test_a_bad_setting_is_named(driver, tmp_path):
    for address, variables, named in [
        ("localhost", {}, "HOST:PORT"),
        ("http://localhost:1", {}, "HOST:PORT"),
        ("localhost:70000", {}, "HOST:PORT"),
        ("localhost:1", {"tls": "yes"}, "INTERLOCK_TLS must be"),
        ("localhost:1", {"tls_ca": tmp_path / "missing.pem"}, "missing.pem"),
        ("localhost:1", {"tls_client_key": tmp_path}, "INTERLOCK_TLS_CLIENT_CERT"),
        ("localhost:1", {"agent_token": "sécret"}, "printable ASCII"),
    ]:
        error = driver.connect(address, **variables)["error"]
        assert error["code"] == "INVALID_ARGUMENT"
        assert named in error["message"]


@pytest.fixture
def mutual_tls(scripted, tmp_path):
    """A server that needs a client certificate, and the variables that reach it."""
    authority = trustme.CA()
    own, client = authority.issue_cert("localhost"), authority.issue_cert("agent")
    pair = (own.private_key_pem.bytes(), own.cert_chain_pems[0].bytes())
    credentials = grpc.ssl_server_credentials([pair], authority.cert_pem.bytes(), require_client_auth=True)
    files = {
        "tls_ca": authority.cert_pem,
        "tls_client_cert": client.cert_chain_pems[0],
        "tls_client_key": client.private_key_pem,
    }
    for name, pem in files.items():
        pem.write_to_path(tmp_path / name)
    server = scripted(REPLY, listen="localhost:0", credentials=credentials)
    return server, {name: tmp_path / name for name in files}


def test_mutual_tls_works_and_checks_the_server(driver, mutual_tls):
    server, variables = mutual_tls
    driver.connect(server.address, **variables)
    assert reaches(driver)

    del variables["tls_ca"]
    driver.connect(server.address, **variables)
    assert not reaches(driver)


def test_tls_never_falls_back_to_plaintext(driver, scripted):
    server = scripted(REPLY, listen="localhost:0")
    driver.connect(server.address, tls=1, agent_token="secret")
    assert not reaches(driver)
    assert server.requests == []
