"""A mock HTTP server on loopback, whose responses come from a test's callback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PROBE_NAMES = ("models", "ps", "props")  # the last path segment of each detection request


def make_chat_reply(content, finish_reason="stop", usage=None, **message_fields):
    message = {"role": "assistant", "content": content, **message_fields}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}


@contextmanager
def run_mock_server(respond, probes=None, headers=None):
    """Yield the server's URL and the list of the request bodies that it has received.

    `respond(body)` returns a status, and JSON or bytes. `body` also has the keys "path" and
    "authorization". `probes` maps a name in `PROBE_NAMES` to its JSON; the others get a 404.
    The list `headers` receives the headers of each of these requests.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = urlsplit(self.path).path.rpartition("/")[2]
            if name not in PROBE_NAMES:
                self.do_POST()
            elif name in (probes or {}):
                self.send_payload(200, probes[name])
            else:
                self.send_payload(404, {})

        def do_POST(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = json.loads(content or "{}")
            body |= {"path": self.path, "authorization": self.headers["Authorization"]}
            requests.append(body)
            if headers is not None:
                headers.append(dict(self.headers))
            self.send_payload(*respond(body))

        def send_payload(self, status, payload):
            data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            with suppress(ConnectionError):  # the client may have timed out
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}", requests
    finally:
        server.shutdown()
        server.server_close()
