"""`interlock health`, the probe that the image and the sidecar use."""

import signal
import tempfile

import pytest
import trustme


def test_passes_only_while_the_server_responds(start_server):
    server = start_server()
    assert server.cli("health").stdout == "ok\n"
    assert server.cli("health", "--http", server.http.replace("127.0.0.1", "0.0.0.0")).returncode == 0
    assert server.cli("health", "--http", server.address).returncode == 1
    server.process.send_signal(signal.SIGSTOP)
    assert "timed out" in server.cli("health").stderr
    server.kill()
    dead = server.cli("health")
    assert dead.returncode == 1
    assert f"no healthy server at {server.http}" in dead.stderr


@pytest.mark.parametrize("listener", ["socket", "client certificates"])
def test_needs_nothing_but_the_servers_own_variables(start_server, listener):
    with tempfile.TemporaryDirectory() as folder:
        env = {"INTERLOCK_HTTP": f"unix:{folder}/http"}
        if listener == "client certificates":
            authority = trustme.CA()
            authority.cert_pem.write_to_path(f"{folder}/ca")
            authority.issue_cert("interlock.test").private_key_and_cert_chain_pem.write_to_path(
                f"{folder}/pair"
            )
            files = {"CERT": "pair", "KEY": "pair", "CLIENT_CA": "ca"}
            env = {f"INTERLOCK_TLS_{name}": f"{folder}/{file}" for name, file in files.items()}
        server = start_server(env=env)
        assert server.cli("health").returncode == 0
        server.kill()
        assert server.cli("health").returncode == 1


def test_on_postgres_no_folder_need_be_writable(start_server, postgres, tmp_path):
    (tmp_path / "file").touch()
    env = {"INTERLOCK_STATE_DIR": f"{tmp_path}/file/state", "HOME": f"{tmp_path}/file/home"}
    assert start_server(database=postgres.new_database(), env=env).cli("health").returncode == 0
