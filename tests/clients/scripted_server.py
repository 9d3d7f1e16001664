"""A gRPC server that misbehaves on cue, as a proxy or a failing service would."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
from google.protobuf.any_pb2 import Any
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

SILENCE = object()


@dataclass
class Fail:
    code: str
    reason: str = ""
    domain: str = "interlock"

    def status(self):
        detail = Any()
        detail.Pack(error_details_pb2.ErrorInfo(reason=self.reason, domain=self.domain))
        code = grpc.StatusCode[self.code].value[0]
        details = [detail] if self.reason else []
        return rpc_status.to_status(status_pb2.Status(code=code, message="on cue", details=details))


class ScriptedServer(grpc.GenericRpcHandler):
    """Plays one script for each call of any RPC, and the last script for every call after that.

    A script lists messages to send, and may end with `Fail` or `SILENCE`.
    """

    def __init__(self, scripts, listen="127.0.0.1:0", credentials=None):
        self.requests = []
        self.metadata = {}
        self._scripts = scripts
        self._server = grpc.server(ThreadPoolExecutor(), handlers=[self], options=[("grpc.so_reuseport", 0)])
        if credentials:
            port = self._server.add_secure_port(listen, credentials)
        else:
            port = self._server.add_insecure_port(listen)
        self.address = listen if listen.startswith("unix:") else listen.replace(":0", f":{port}")
        self._server.start()

    def service(self, handler_call_details):
        return grpc.unary_stream_rpc_method_handler(self._play)

    def stop(self):
        self._server.stop(0).wait()

    def _play(self, request, context):
        self.requests.append(request)
        self.metadata = dict(context.invocation_metadata())
        for step in self._scripts[min(len(self.requests), len(self._scripts)) - 1]:
            if step is SILENCE:
                ended = threading.Event()
                if context.add_callback(ended.set):
                    ended.wait()
            elif isinstance(step, Fail):
                context.abort_with_status(step.status())
            else:
                yield step.SerializeToString()
