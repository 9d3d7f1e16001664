"""What only the TypeScript client does."""

import json
import subprocess

import pytest

from interlock_client.v1.policy_pb2 import AuthorizeToolRequest, AuthorizeToolResponse
from tests.support.server import clean_environment


@pytest.fixture
def node(builds, tmp_path):
    def start(address, *arguments):
        env = clean_environment(tmp_path) | {"INTERLOCK_ADDRESS": address}
        folder = builds.folder("typescript")
        return subprocess.Popen(["node", *arguments], cwd=folder, env=env, stdout=subprocess.PIPE, text=True)

    return start


@pytest.fixture
def outcomes(node):
    """The value of each expression, or the name and message of its error."""

    def evaluate(address, *expressions):
        script = f"""
            import {{ Client, guarded }} from "interlock-client";
            const client = new Client(), onPending = () => {{}}, ls = {{ sessionId: "s", command: "ls" }};
            for (const run of [{", ".join(f"async () => {each}" for each in expressions)}]) {{
              console.log(JSON.stringify(await run().catch(String)));
            }}
            client.close();
        """
        with node(address, "--input-type=module", "--eval", script) as process:
            return [json.loads(line) for line in process.stdout]

    return evaluate


def test_what_is_in_the_wrong_argument_is_refused(outcomes, scripted):
    server = scripted([AuthorizeToolResponse(allowed=True)])
    refusals = {
        "client.authorize({ ...ls, onPending })": "`onPending` belongs in the second argument",
        "client.authorizeTool({ tool: 't', input: {}, onPending })": "`onPending` belongs in the second",
        "client.requestApproval({ ...ls, onPending })": "`onPending` belongs in the second argument",
        "client.awaitUserAck({ onPending })": "`onPending` belongs in the second argument",
        "new Client({ onPending })": "`onPending` belongs in the second argument",
        "client.authorize(ls, onPending)": "pass the function as `{ onPending }`",
        "client.authorize(ls, { timeoutMs: 1 })": "`timeoutMs` belongs in the request",
        "client.classify({ ...ls, signal: AbortSignal.abort() })": "`signal` belongs in the second argument",
        "client.classifyTool({ tool: 't' })": "`input` must be an object",
        "client.classifyTool({ input: {} })": "`tool` must be a string",
    }
    for said, expected in zip(outcomes(server.address, *refusals), refusals.values(), strict=True):
        assert said.startswith(f"InterlockError: {expected}")
    assert server.requests == []


def test_a_guarded_function_runs_only_when_it_may(outcomes, scripted):
    server = scripted([AuthorizeToolResponse(allowed=True)], [AuthorizeToolResponse(reason="no")])
    input = "{ id: 2n ** 60n, day: new Date(0), tags: new Set(['a']), ratio: NaN, left: undefined }"
    call = f"guarded('sell', () => 'sold')({input})"
    assert outcomes(server.address, call, call) == ["sold", "RefusedError: no"]
    sent = AuthorizeToolRequest.FromString(server.requests[0])
    assert sent.input == {"id": str(2**60), "day": "1970-01-01T00:00:00.000Z", "tags": ["a"], "ratio": "NaN"}


def test_a_caller_who_aborts_leaves_a_batch_alone(outcomes, shared_server):
    together = """{
        const stop = new AbortController();
        const calls = [{}, { signal: stop.signal }, {}].map((options) => client.classify(ls, options));
        stop.abort();
        return (await Promise.allSettled(calls)).map(({ status }) => status);
    }"""
    assert outcomes(shared_server.address, together) == [["fulfilled", "rejected", "fulfilled"]]


@pytest.mark.parametrize("kind", ["plain", "generator", "returns-stream"])
def test_the_ai_sdk_runs_a_tool_only_when_it_may(node, refunds, refund_reviewer, kind):
    with node(refunds.address, "ai_sdk.mjs", kind, "5", "5000", "5000") as process:
        refund_reviewer.answer(process.stdout.readline().strip(), "approve")
        refund_reviewer.answer(process.stdout.readline().strip(), "decline", comment="too much")
        run = json.load(process.stdout)
    assert run["paid"] == [5, 5000]
    assert run["told"][:2] == ["paid", "paid"]
    assert "too much" in run["told"][2]


def test_with_no_server_the_ai_sdk_runs_no_tool(node, nowhere):
    with node(nowhere, "ai_sdk.mjs", "plain", "5") as process:
        run = json.load(process.stdout)
    assert (run["paid"], "cannot reach Interlock" in run["told"][0]) == ([], True)
