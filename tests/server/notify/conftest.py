import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Receiver(BaseHTTPRequestHandler):
    """Answers with each of the server's `statuses` in turn (None hangs up), and then with 200."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.posts.put((self.headers, body))
        if status:
            self.send_response(status)
            self.send_header("Location", "/moved")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.statuses = queue.Queue(), []
        server.flags = ("--webhook-url", f"http://127.0.0.1:{server.server_port}/secret-path")
        server.next_id = lambda: server.posts.get(timeout=60)[0]["webhook-id"]
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
