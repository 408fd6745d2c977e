"""Hugging Face on loopback: it lists files, serves them, and keeps some repositories gated."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants, hf_api

COMMIT = "c" * 40


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repositories, self.gated, self.downloaded = {}, set(), []

    def publish(self, repo, folder):
        files = [file for file in folder.rglob("*") if file.is_file()]
        self.repositories[repo] = {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in files
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path).strip("/")
        owner, name, action, _, *rest = [*path.removeprefix("api/models/").split("/"), "", "", ""]
        repo, file = f"{owner}/{name}", "/".join(rest).strip("/")
        files = self.server.repositories.get(repo)
        if files is None:
            self._answer(401, {"X-Error-Code": "RepoNotFound"})
        elif action == "tree":
            listed = [
                {"type": "file", "path": own, "size": len(content), "oid": "0" * 40}
                for own, content in files.items()
                if "/" not in own or "recursive=true" in self.path.lower()
            ]
            self._answer(200, {}, json.dumps(listed).encode())
        elif repo in self.server.gated and self.headers["Authorization"] != "Bearer granted":
            self._answer(
                403 if self.headers["Authorization"] else 401, {"X-Error-Code": "GatedRepo"}
            )
        elif file in files:
            if self.command == "GET":
                self.server.downloaded.append(file)
            etag = hashlib.sha256(files[file]).hexdigest()
            self._answer(200, {"ETag": f'"{etag}"', "X-Repo-Commit": COMMIT}, files[file])
        else:
            self._answer(404, {"X-Error-Code": "EntryNotFound"})

    def do_HEAD(self):
        self.do_GET()

    def _answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home, monkeypatch):
    """The only Hub that this process knows, which has no token for it."""
    with MockHub() as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(home / "token"))
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for variable in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
            monkeypatch.delenv(variable, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
