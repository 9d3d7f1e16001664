"""Talks to a driver: a small program around one language's client."""

import json
import subprocess

import grpc

CLIENTS = ["python-sync", "python-async", "typescript", "go"]
CODES = {code.value[0]: code.name for code in grpc.StatusCode}


def _outcome(event):
    if "error" in event:
        return {"error": event["error"] | {"code": CODES[event["error"]["code"]]}}
    return event["result"]


class Driver:
    def __init__(self, argv, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(argv, env=env, **pipes)
        self._variables = {}
        self.announced = []

    def connect(self, address, *, reconnect=10, heartbeat=25, **variables):
        """Make a new client from `INTERLOCK_` variables, named here in lower case without the prefix."""
        self._variables = dict.fromkeys(self._variables, "") | {"address": address, **variables}
        env = {f"INTERLOCK_{name.upper()}": str(value) for name, value in self._variables.items()}
        self._send(connect={"env": env, "reconnect": reconnect, "heartbeat": heartbeat})
        return self.finish()

    def start(self, rpc, **request):
        self._send(rpc=rpc, request=request)

    def pending(self):
        """The id of the prompt that the started call is waiting for."""
        event = self._read()
        assert "pending" in event, event
        return event["pending"]

    def finish(self):
        """The started call's result, or its error as `{"error": ...}`."""
        while "pending" in (event := self._read()):
            pass
        return _outcome(event)

    def call(self, rpc, **request):
        self.start(rpc, **request)
        return self.finish()

    def together(self, calls):
        """Make several calls at the same time. Each is the name of an RPC and its request."""
        self._send(together=[{"rpc": rpc, "request": request} for rpc, request in calls])
        return [_outcome(event) for event in self.finish()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            self._process.kill()

    def _send(self, **step):
        self.announced.clear()
        print(json.dumps(step), file=self._process.stdin, flush=True)

    def _read(self):
        line = self._process.stdout.readline()
        assert line, "the driver stopped"
        event = json.loads(line)
        if "pending" in event:
            self.announced.append(event["pending"])
        return event
