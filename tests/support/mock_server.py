"""An OpenAI-compatible server on loopback, with a toy model and faults on demand."""

import json
import math
import re
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tellwhy.models.switching import TRIAL

_COUNTING = "one, two, three, four, five, six"


class MockServer:
    """`faults` are met by the next chat requests: a status, a status with headers, or a name.

    The trial of whether the model thinks meets none of them, and is kept in `trials`.
    """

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
        self.thinks = lambda body: False  # whatever it was told
        self.refuses = lambda body: False
        self.reads = lambda message: message["content"]  # what the template makes of a turn
        self.routes = {}  # by path, what other requests are answered with: see `as_vllm`
        self.bodies, self.trials, self.times, self.headers = [], [], [], []
        self.current = threading.local()  # its `body` is the chat request that is being answered
        self.port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def as_lm_studio(self):
        """It thinks unless the effort is "none", and gives no log probabilities."""
        self.models = [{"id": "toy", "owned_by": "organization_owner"}]
        self.thinks = lambda body: body.get("reasoning_effort") != "none"
        self.logprobs = False

    def as_vllm(self, fill, write, context=4096):
        """`fill(messages, thinking)` is the chat template, and `write(prompt)` the model.

        A token is a character. Each request to go on from a text is kept in `bodies`.
        """

        def tokenize(body):
            if "messages" in body:
                text = fill(body["messages"], body["chat_template_kwargs"]["enable_thinking"])
                return {"tokens": [ord(one) for one in text]}
            start = [1] if body.get("add_special_tokens", True) else []
            return {"tokens": start + [ord(one) for one in body["prompt"]]}

        def complete(body):
            self.bodies.append(body)
            if not body.get("stream"):
                listed = {one: math.log(p) for one, p in self.next_tokens(body["prompt"]).items()}
                drawn, value = [*listed.items()][-1]
                logprobs = {"tokens": [drawn], "token_logprobs": [value], "top_logprobs": [listed]}
                return {"choices": [{"text": drawn, "logprobs": logprobs}]}
            text = _fitting(body) if "response_format" in body else write(body["prompt"])
            if body.get("skip_special_tokens", True):
                text = re.sub(r"<\|?\w+\|>|<\|\w+>", "", text)
            return [{"choices": [{"text": text, "finish_reason": self.finish}]}]

        self.models = [{"id": "toy", "owned_by": "vllm", "max_model_len": context}]
        self.refuses = lambda body: "reasoning_effort" in body
        self.routes = {
            "/tokenize": tokenize,
            "/detokenize": lambda body: {"prompt": "".join(map(chr, body["tokens"]))},
            "/v1/completions": complete,
        }

    def start(self):
        self.stopped = threading.Event()
        self._http = _Server(("127.0.0.1", self.port), _Handler)
        self._http.mock, self.port = self, self._http.server_port
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self._http.shutdown()
        self._http.server_close()


def _fitting(body):
    schema = body["response_format"]["json_schema"]["schema"]
    return json.dumps({name: one["enum"][0] for name, one in schema["properties"].items()})


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        if route := self.mock.routes.get(self.path):
            self.mock.headers.append(dict(self.headers))
            self._json(route(None))
        elif self.path == "/props":
            self._json({"chat_template": self.mock.template})
        elif self._admitted("/v1/models"):
            self._json({"data": [{**one, "created": time.time()} for one in self.mock.models]})

    def do_POST(self):
        if not (sent := self.rfile.read(int(self.headers["content-length"]))):
            return None  # the client gave up after the headers
        body = json.loads(sent)
        mock = self.mock
        if route := mock.routes.get(self.path):
            return self._events(route(body)) if body.get("stream") else self._json(route(body))
        if not self._admitted("/v1/chat/completions"):
            return None
        if mock.refuses(body):
            return self._fail(400, {}, "Not like that")
        if body["messages"][-1]["content"] == TRIAL[0].content:
            mock.trials.append(body)
            delta = {"reasoning" if mock.thinks(body) else "content": "Well"}
            return self._events([{"choices": [{"delta": delta, "finish_reason": "length"}]}])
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
        mock.current.body = body
        continued = mock.continues and body.get("continue_final_message")
        opening = last["content"] if continued else ""
        if not body.get("stream"):
            listed = [
                {"token": token, "logprob": math.log(p)}
                for token, p in mock.next_tokens(opening).items()
            ]
            logprobs = {"content": [listed[0] | {"top_logprobs": listed}]}
            words = sum(len(mock.reads(one).split()) for one in body["messages"])
            choice = {"logprobs": logprobs if mock.logprobs else None}
            usage = {"prompt_tokens": min(words, mock.cuts_at)}
            return self._json({"choices": [choice], "usage": usage})
        if mock.thinks(body):
            deltas = [{"reasoning": "Hm."}, *mock.deltas(body)]
        elif "response_format" in body and mock.schemas:
            deltas = [{"content": word} for word in re.split("( )", _fitting(body))]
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
