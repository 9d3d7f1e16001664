"""A model on loopback that makes the tool calls of a script, in each of the four APIs that agents speak."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict | str
    """Text for a tool that takes no JSON."""
    before: Callable[[], None] = lambda: None


class ScriptedModel(ThreadingHTTPServer):
    """It knows its place in the script by the number of tool results that it is sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.results, self.requests = [], [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def save(self, path):
        path.write_text(json.dumps({"results": self.results, "last_request": self.requests[-1:]}, indent=1))

    def next_call(self, body, results):
        """The id and the call, or None once there is nothing more to do."""
        if not body.get("tools"):  # The agent wants a title or a summary.
            return None
        self.requests.append(body)
        if len(results) >= len(self.results):
            self.results = [json.dumps(result) for result in results]
        if len(results) >= len(self.script):
            return None
        call = self.script[len(results)]
        call.before()
        return f"call_{len(results)}", call


def _items(messages, key):
    return [item for message in messages if isinstance(message.get(key), list) for item in message[key]]


def _anthropic(model, body):
    results = [item for item in _items(body["messages"], "content") if item["type"] == "tool_result"]
    block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}, "end_turn"
    if step := model.next_call(body, results):
        block = {"type": "tool_use", "id": step[0], "name": step[1].tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step[1].arguments)}, "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(results)}", "type": "message", "role": "assistant", "model": body["model"]}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(model, body):
    results = [item for item in body["input"] if item.get("type", "").endswith("call_output")]
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if step := model.next_call(body, results):
        call_id, call = step
        item = {"call_id": call_id, "name": call.tool}
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def _chat(model, body):
    results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
    delta, finish = {"content": "done"}, "stop"
    if step := model.next_call(body, results):
        function = {"name": step[1].tool, "arguments": json.dumps(step[1].arguments)}
        call = {"index": 0, "id": step[0], "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]


def _gemini(model, body):
    results = [part for part in _items(body["contents"], "parts") if "functionResponse" in part]
    part = {"text": "done"}
    if step := model.next_call(body, results):
        part = {"functionCall": {"name": step[1].tool, "args": step[1].arguments}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content, path = self.rfile.read(int(self.headers["content-length"])), self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        events = api(self.server, json.loads(content))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if api is _chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass
