import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def completion(content, finish_reason="stop", tokens=None, **message):
    logprobs = tokens and {"content": [{"token": x, "logprob": p} for x, p in tokens]}
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message, "logprobs": logprobs}
    return 200, {"choices": [choice], "usage": {"total_tokens": 10}}, {}


def error(status, message="no", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {
            "headers": {x.lower(): v for x, v in self.headers.items()},
            "time": time.monotonic(),
        }
        request["text"] = json.loads(request["messages"][-1]["content"])["text"]
        self.server.requests.append(request)
        status, body, headers = self.server.reply(request)
        self.send_response(status)
        kind = "text/html" if isinstance(body, str) else "application/json"
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def llm():
    """An OpenAI-compatible server on loopback. Set `reply` to a function of the request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.completion, server.error = [], completion, error
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
