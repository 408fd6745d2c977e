"""An OpenAI-compatible server on loopback, with a toy model and faults on demand."""

import json
import math
import re
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_COUNTING = "one, two, three, four, five, six"


class MockServer:
    """`faults` are met by the next chat requests: a status, a status with headers, or a name."""

    def __init__(self):
        self.models = [{"id": "toy", "root": "weights-1"}]
        self.key = None
        self.template = ""
        self.faults = deque()
        self.poison = None  # a text that always draws an error
        self.continues = self.logprobs = self.schemas = True
        self.repeats_opening = False
        self.cuts_at = math.inf  # the words of a prompt that are read
        self.deltas = lambda body: [{"content": f"Seed {body['seed']}."}]
        self.finish = "stop"
        self.next_tokens = lambda opening: {"Yes": 0.6, "No": 0.3}
        self.gate = None  # a barrier that each chat request waits at
        self.bodies, self.times, self.headers = [], [], []
        self.port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def start(self):
        self.stopped = threading.Event()
        self._http = _Server(("127.0.0.1", self.port), _Handler)
        self._http.mock, self.port = self, self._http.server_port
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        if self.path == "/props":
            self._json({"chat_template": self.mock.template})
        elif self._admitted("/v1/models"):
            self._json({"data": [{**one, "created": time.time()} for one in self.mock.models]})

    def do_POST(self):
        if not (sent := self.rfile.read(int(self.headers["content-length"]))):
            return None  # the client gave up after the headers
        body = json.loads(sent)
        if not self._admitted("/v1/chat/completions"):
            return None
        mock = self.mock
        mock.bodies.append(body)
        mock.times.append(time.monotonic())
        if mock.gate:
            mock.gate.wait(5)
        if mock.poison and mock.poison in str(body["messages"]):
            return self._fail(500)
        try:
            fault = mock.faults.popleft()
        except IndexError:
            return self._answer(body)
        return self._fail(*fault) if isinstance(fault, tuple) else self._fail(fault)

    @property
    def mock(self):
        return self.server.mock

    def _admitted(self, path):
        self.mock.headers.append(dict(self.headers))
        given = self.headers.get("authorization")
        if self.mock.key and given != f"Bearer {self.mock.key}":
            self._fail(401, {}, f"Wrong key: {given}")
        elif self.path != path:
            self._fail(404, {}, "Not found")
        else:
            return True
        return False

    def _fail(self, fault, headers=(), message="Something broke"):
        if fault == "hang":
            self.mock.stopped.wait(30)
        elif fault == "html":
            self._send(200, "text/html", "<html>Welcome</html>")
        elif fault == "broken json":
            self._send(200, "application/json", 'data: {"choices": [{"del\n\n')
        elif fault == "wrong shape":
            self._send(200, "application/json", 'data: {"choices": 7}\n\n')
        elif fault == "unfinished":
            self._events([{"choices": [{"delta": {"content": "Half a"}}]}])
        elif fault == "error event":
            self._events([{"error": {"message": message}}])
        else:
            self._json({"error": {"message": message}}, fault, headers)

    def _answer(self, body):
        mock, last = self.mock, body["messages"][-1]
        continued = mock.continues and body.get("continue_final_message")
        opening = last["content"] if continued else ""
        if not body.get("stream"):
            listed = [
                {"token": token, "logprob": math.log(p)}
                for token, p in mock.next_tokens(opening).items()
            ]
            logprobs = {"content": [listed[0] | {"top_logprobs": listed}]}
            words = sum(len(one["content"].split()) for one in body["messages"])
            choice = {"logprobs": logprobs if mock.logprobs else None}
            usage = {"prompt_tokens": min(words, mock.cuts_at)}
            return self._json({"choices": [choice], "usage": usage})
        if "response_format" in body and mock.schemas:
            schema = body["response_format"]["json_schema"]["schema"]
            reply = {name: one["enum"][0] for name, one in schema["properties"].items()}
            deltas = [{"content": word} for word in re.split("( )", json.dumps(reply))]
        elif opening == _COUNTING:
            deltas = [{"content": ", seven"}]
        else:
            deltas = mock.deltas(body)
        deltas = [{"content": opening}] * mock.repeats_opening + deltas
        chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
        if mock.finish == "never":
            self._events(chunks)
            return mock.stopped.wait(30)
        return self._events([*chunks, {"choices": [{"delta": {}, "finish_reason": mock.finish}]}])

    def _events(self, chunks):
        self._send(200, "text/event-stream", "".join(f"data: {json.dumps(c)}\n\n" for c in chunks))

    def _json(self, value, status=200, headers=()):
        self._send(status, "application/json", json.dumps(value), headers)

    def _send(self, status, kind, text, headers=()):
        self.send_response(status)
        for name, value in {"content-type": kind, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())
