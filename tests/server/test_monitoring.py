"""Prometheus metrics and OpenTelemetry traces."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from interlock.agents.settings.layout import HOOK_COMMAND
from interlock_client.v1 import policy_pb2 as policy
from tests.support import calls
from tests.support.monitoring import fetch, metric
from tests.support.postgres import free_port
from tests.support.server import until

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def test_metrics_count_verdicts_calls_waits_and_answers(start_server, session_id):
    server = start_server("--metrics=127.0.0.1:0", "--sign-in-link=0")
    calls.classify(server, "ls private-name")
    batch = [{"command": each} for each in ("ls", "pwd", f"{calls.FORCE_PUSH}; {calls.FORCE_PUSH}")]
    server.agent.ClassifyCommands(policy.ClassifyCommandsRequest(requests=batch))
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
    }
    subprocess.run([*HOOK_COMMAND, "claude"], input=json.dumps(event).encode(), env=server.env, check=True)
    with calls.refused("INVALID_ARGUMENT", "INVALID_FIELD"):
        calls.classify(server, "\0")
    wait = calls.authorize(server, session_id, wait_for_reviewer=True)
    prompt_id = next(wait).prompt_id
    assert metric(server, "interlock_open_waits") == 1
    calls.answer(server, prompt_id, "approve")
    assert calls.last(wait).allowed

    assert metric(server, "interlock_open_waits") == 0
    assert metric(server, "interlock_verdicts_total", verdict="allow") == 4
    assert metric(server, "interlock_verdicts_total", verdict="needs_approval") == 2
    assert (
        metric(server, "interlock_gate_verdicts_total", gate="git.force-push", verdict="needs_approval") == 2
    )
    for method in ("ClassifyCommand", "ClassifyCommands", "AuthorizeCommand", "hook"):
        assert metric(server, "interlock_call_seconds_count", method=method) == 1
    assert (
        metric(server, "interlock_call_errors_total", method="ClassifyCommand", reason="INVALID_FIELD") == 1
    )
    assert metric(server, "interlock_answer_seconds_count", state="approved") == 1
    assert 0 < metric(server, "interlock_answer_seconds_sum") < 120

    extra = server.events("listening")[0]["metrics"]
    text = fetch(extra, "/metrics")
    assert "interlock_open_waits" in text
    assert "private-name" not in text
    assert session_id not in text
    assert fetch(extra, "/healthz") == "ok\n"
    with pytest.raises(HTTPError, match="404"):
        fetch(extra, "/")
    assert f"with a reviewer token: http://{server.http}/\n" in server.output
    assert "#" not in server.output


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.batches = []

    def Export(self, request, context):
        self.batches += request.resource_spans
        return trace_service_pb2.ExportTraceServiceResponse()


@pytest.fixture
def collector():
    server, received = grpc.server(ThreadPoolExecutor(1)), Collector()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(received, server)
    received.url = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield received
    server.stop(0)


def test_spans_join_the_callers_trace_and_hold_none_of_its_text(start_server, collector, session_id):
    server = start_server("--traces", collector.url)
    parent = [("traceparent", f"00-{TRACE}-{PARENT}-01")]
    server.agent.ClassifyCommand(policy.ClassifyCommandRequest(command="ls private-name"), metadata=parent)
    with calls.refused("NOT_FOUND", "NOT_FOUND"):
        calls.answer(server, "private-name", "approve")
    wait = calls.ack(server, session_id)
    next(wait)
    wait.cancel()
    until(lambda: metric(server, "interlock_open_waits") == 0)
    assert server.stop() == 0

    spans = {
        span.name.rpartition("/")[2]: span
        for batch in collector.batches
        for scope in batch.scope_spans
        for span in scope.spans
    }
    codes = {
        name: next(each.value.string_value for each in span.attributes if each.key == "rpc.status_code")
        for name, span in spans.items()
    }
    assert codes == {"ClassifyCommand": "OK", "AnswerPrompt": "NOT_FOUND", "AwaitUserAck": "CANCELLED"}
    assert [name for name, span in spans.items() if span.status.code] == [], "a refusal is no error"
    joined = spans["ClassifyCommand"]
    assert (joined.trace_id.hex(), joined.parent_span_id.hex()) == (TRACE, PARENT)
    assert "private-name" not in str(collector.batches)
    assert 'string_value: "interlock"' in str(collector.batches[0].resource)


def test_a_collector_that_is_down_costs_only_the_spans(start_server):
    server = start_server("--traces", f"http://127.0.0.1:{free_port()}")
    assert calls.classify(server, calls.FORCE_PUSH).findings
    assert server.stop() == 0
    assert "OTLP/gRPC collector" in server.cli("serve", "--traces=localhost").stderr
