"""A scripted model on loopback, which speaks OpenAI's chat and embeddings APIs and Ollama's chat API.

    with ModelServer(lambda request: {"statements": []}) as server:
        home = configure(server.settings())

The script returns a dict (sent as JSON), a string (sent as it is) or a `Raw`.
"""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """Everything that the model was told."""
        return "\n".join(str(message["content"]) for message in self.body.get("messages", ()))

    @property
    def data(self):
        """The last message, read as JSON."""
        return json.loads(self.body["messages"][-1]["content"])


@dataclass
class Raw:
    content: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    finish_reason: str = "stop"


class ModelServer:
    def __init__(self, script=lambda request: {"statements": []}, dimensions=32):
        self.script = script
        self.dimensions = dimensions
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        self.api_base = f"{self.address}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **llm):
        """The [llm] table of trident.toml that points here."""
        llm = {"model": "openai/scripted", "api_base": self.api_base} | llm
        return "[llm]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in llm.items())

    def embed(self, text):
        """A bag of words, so that texts which share words are near."""
        vector = [0.01] * self.dimensions
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % self.dimensions] += 1.0
        return vector

    def respond(self, request):
        self.requests.append(request)
        model = request.body.get("model")
        if request.path.endswith("/embeddings"):
            texts = request.body["input"]
            texts = [texts] if isinstance(texts, str) else texts
            data = [{"object": "embedding", "index": n, "embedding": self.embed(text)} for n, text in enumerate(texts)]
            usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
            return 200, {}, {"object": "list", "model": model, "data": data, "usage": usage}
        raw = self.script(request)
        if not isinstance(raw, Raw):
            raw = Raw(raw if isinstance(raw, str) else json.dumps(raw))
        if raw.status != 200:
            return raw.status, raw.headers, {"error": {"message": raw.content or "scripted failure"}}
        message = {"role": "assistant", "content": raw.content}
        read, written = len(request.text) // 4, len(raw.content) // 4
        if request.path == "/api/chat":
            body = {"done": True, "done_reason": raw.finish_reason, "prompt_eval_count": read, "eval_count": written}
            return 200, raw.headers, {"model": model, "message": message} | body
        choices = [{"index": 0, "message": message, "finish_reason": raw.finish_reason}]
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        body = {"id": "scripted", "object": "chat.completion", "created": 0, "model": model}
        return 200, raw.headers, body | {"choices": choices, "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, extra_headers, answer = self.server.model.respond(Request(self.path, headers, body))
        payload = json.dumps(answer).encode()
        try:
            self.send_response(status)
            sent = {"Content-Type": "application/json", "Content-Length": len(payload)} | extra_headers
            for name, value in sent.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)
        except ConnectionError:  # the client timed out
            pass

    def log_message(self, *arguments):
        pass
