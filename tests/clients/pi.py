"""Runs the real Pi against a scripted model on loopback, in a home of its own.

`TEST_PI` names another Pi program to run in place of the locked one.
"""

import json
import os
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients.builds import CLIENTS

PROGRAM = os.environ.get("TEST_PI") or CLIENTS / "typescript/node_modules/.bin/pi"
MODEL = ("--model", "mock/scripted")


def bash(command):
    return ("bash", {"command": command})


def text_of(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class Model(BaseHTTPRequestHandler):
    """Makes the script's next tool call, always under one id as some providers do, or else stops."""

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        delta, finish = {"content": "done"}, "stop"
        if call := next(self.server.script, None):
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            delta = {"tool_calls": [{"index": 0, "id": "call_0", "type": "function", "function": function}]}
            finish = "tool_calls"
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": finish}):
            self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


class Pi(ExitStack):
    def __init__(self, home, env):
        super().__init__()
        self._model = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Model))
        self.requests = self._model.requests = []
        threading.Thread(target=self._model.serve_forever, args=[0.02]).start()
        self.callback(self._model.shutdown)
        url = f"http://127.0.0.1:{self._model.server_port}/v1"
        mock = {"baseUrl": url, "api": "openai-completions", "apiKey": "-", "models": [{"id": "scripted"}]}
        (home / "models.json").write_text(json.dumps({"providers": {"mock": mock}}))
        self.env = env | {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "PI_CODING_AGENT_DIR": str(home),
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_TELEMETRY": "0",
        }

    def start(self, *argv, cwd, script=(), stdin=subprocess.DEVNULL):
        self._model.script = iter(script)
        process = subprocess.Popen(
            [PROGRAM, *argv], cwd=cwd, env=self.env, stdin=stdin, stdout=subprocess.PIPE, text=True
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def finish(self, process):
        """Wait for Pi to exit, and return the tool results that the model was last shown."""
        output, _ = process.communicate()
        assert process.returncode == 0, output
        messages = self.requests[-1]["messages"] if self.requests else []
        return [text_of(message) for message in messages if message["role"] == "tool"]

    def run(self, *argv, cwd, script=()):
        return self.finish(self.start(*argv, cwd=cwd, script=script))
