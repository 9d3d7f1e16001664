"""The Compose and Kubernetes files, as their own tools render them."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from interlock.cli.commands.serve import command as serve

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
SECRETS = {
    "INTERLOCK_AGENT_TOKEN": "agent-secret",
    "INTERLOCK_REVIEWER_TOKEN": "reviewer-secret",
    "POSTGRES_PASSWORD": "database-secret",
}
SERVER_VARIABLES = (
    {option.envvar for option in serve.params} | set(SECRETS) | {"INTERLOCK_OIDC_CLIENT_SECRET"}
)
AGENT_VARIABLES = {"INTERLOCK_ADDRESS", "INTERLOCK_HTTP", "INTERLOCK_AGENT_TOKEN"}


def run(program, *arguments, env=None):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed (conda-forge has it)")
    env = {"PATH": os.environ["PATH"], **(env or {})}
    return subprocess.run([program, *arguments], env=env, capture_output=True, text=True)


def run_compose(name, env):
    file = DEPLOY / f"compose/{name}.yaml"
    return run("docker-compose", f"--file={file}", "--profile=agent", "config", "--format=json", env=env)


@cache
def compose(name):
    done = run_compose(name, SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@cache
def kubernetes(name):
    done = run("kustomize", "build", DEPLOY / "kubernetes" / name)
    assert done.returncode == 0, done.stderr
    return {resource["kind"]: resource for resource in yaml.safe_load_all(done.stdout)}


def pod(name):
    return kubernetes(name)["StatefulSet" if name == "sidecar" else "Deployment"]["spec"]["template"]["spec"]


def server_container(name):
    return pod(name)["initContainers" if name == "sidecar" else "containers"][0]


def variables(container):
    return {each["name"]: each.get("value") or each["valueFrom"] for each in container["env"]}


@pytest.mark.parametrize(
    ("name", "service"), [("sqlite", "interlock"), ("postgres", "one"), ("postgres", "two")]
)
def test_compose_locks_down_each_server(name, service):
    server = compose(name)["services"][service]
    assert server["read_only"]
    assert server["cap_drop"] == ["ALL"]
    assert "user" not in server
    assert {port["host_ip"] for port in server["ports"]} == {"127.0.0.1"}
    assert set(server["environment"]) <= SERVER_VARIABLES | {"PGPASSWORD"}
    assert server["environment"]["INTERLOCK_REVIEWER_TOKEN"] == "reviewer-secret"
    assert Path(server["build"]["context"], server["build"]["dockerfile"]).is_file()


@pytest.mark.parametrize("name", ["sqlite", "postgres"])
def test_compose_gives_the_agent_only_its_own_token(name):
    agent = compose(name)["services"]["agent"]
    assert set(agent["environment"]) == AGENT_VARIABLES
    assert [secret for secret in SECRETS.values() if secret in json.dumps(agent)] == ["agent-secret"]
    assert "volumes" not in agent
    assert set(agent["networks"]) == {"default"}


def test_compose_keeps_state_on_volumes_and_postgres_out_of_reach():
    state = compose("sqlite")["services"]["interlock"]["volumes"][0]
    assert (state["type"], state["target"]) == ("volume", "/var/lib/interlock")
    postgres = compose("postgres")["services"]["postgres"]
    assert postgres["volumes"][0]["type"] == "volume"
    assert set(postgres["networks"]) == {"database"}
    assert "ports" not in postgres


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    done = run_compose("postgres", SECRETS | {missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr


@pytest.mark.parametrize("version", ["1.29", "1.37"])
@pytest.mark.parametrize("name", ["sidecar", "shared"])
def test_kubernetes_schemas(name, version):
    for resource in kubernetes(name).values():
        kubernetes_validate.validate(resource, version, strict=True)


@pytest.mark.parametrize("name", ["sidecar", "shared"])
def test_kubernetes_locks_down_the_server(name):
    server = server_container(name)
    assert pod(name)["automountServiceAccountToken"] is False
    assert pod(name)["securityContext"]["runAsNonRoot"]
    assert server["securityContext"]["readOnlyRootFilesystem"]
    assert server["securityContext"]["allowPrivilegeEscalation"] is False
    assert server["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert set(variables(server)) <= SERVER_VARIABLES
    secrets = [value for name, value in variables(server).items() if name.endswith(("TOKEN", "SECRET"))]
    assert len(secrets) == 2
    assert all("secretKeyRef" in value for value in secrets)


def test_people_sign_in_to_the_shared_replicas_under_their_own_names():
    settings = variables(server_container("shared"))
    assert "INTERLOCK_REVIEWER_TOKEN" not in settings
    assert {"INTERLOCK_OIDC_ISSUER", "INTERLOCK_OIDC_REVIEWERS", "INTERLOCK_PUBLIC_URL"} <= settings.keys()


def test_the_sidecars_agent_has_neither_the_reviewer_token_nor_the_database():
    (agent,), server = pod("sidecar")["containers"], server_container("sidecar")
    assert set(variables(agent)) == AGENT_VARIABLES
    assert variables(server)["INTERLOCK_REVIEWER_TOKEN"]["secretKeyRef"]["name"] not in json.dumps(agent)
    assert "envFrom" not in agent
    assert pod("sidecar")["shareProcessNamespace"] is False


def test_the_sidecar_shares_only_the_workspace_with_its_agent():
    (agent,), server = pod("sidecar")["containers"], server_container("sidecar")
    (workspace,) = agent["volumeMounts"]
    assert workspace in server["volumeMounts"]
    assert variables(server)["INTERLOCK_WORKSPACE"] == workspace["mountPath"]


def test_the_sidecar_is_native_probed_from_inside_and_keeps_its_state():
    server = server_container("sidecar")
    assert server["restartPolicy"] == "Always"
    assert all(variables(server)[f"INTERLOCK_{port}"].startswith("127.0.0.1:") for port in ("LISTEN", "HTTP"))
    for probe in ("startupProbe", "livenessProbe"):
        assert server[probe]["exec"]["command"] == ["interlock", "health"]
    (claim,) = kubernetes("sidecar")["StatefulSet"]["spec"]["volumeClaimTemplates"]
    assert {"name": claim["metadata"]["name"], "mountPath": "/var/lib/interlock"} in server["volumeMounts"]


def test_shared_replicas_keep_their_state_in_one_database():
    assert "secretKeyRef" in variables(server_container("shared"))["INTERLOCK_DATABASE"]
    resources = kubernetes("shared")
    labels = resources["Deployment"]["spec"]["template"]["metadata"]["labels"]
    assert resources["Service"]["spec"]["selector"] == labels
    assert resources["NetworkPolicy"]["spec"]["podSelector"]["matchLabels"] == labels
