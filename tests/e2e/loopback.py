"""The two services that the gateway talks to: a scripted model, and a stand-in for Telegram's Bot API."""

import json
import queue
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

INJECTED = re.compile(r"<trident-memory.*?</trident-memory>")
BOT = {"id": 900, "is_bot": True, "first_name": "Test", "username": "test_bot", "can_join_groups": True}


class JsonServer:
    """Answers each request with `self.answer(path, body)`: a content type and a text."""

    def __init__(self):
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                content_type, text = answer(self.path, json.loads(body or "{}"))
                self.send_response(200)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            do_GET = do_POST

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # the gateway hangs up on a long poll when it stops
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.server.server_close()


class Model(JsonServer):
    """Streams OpenAI's chat completions. A prompt is known by the `[#N]` in it, which `script` gives a reply."""

    def __init__(self):
        super().__init__()
        self.script = {}  # by number: a text, or a tool's name and arguments
        self.requests = {}  # by number: each whole request

    def answer(self, path, body):
        messages = body["messages"]
        finished = [n for n, each in enumerate(messages) if each["role"] == "assistant" and not each.get("tool_calls")]
        turn = messages[max(finished, default=0) + 1 :]
        said = json.dumps([each for each in turn if each["role"] == "user"])
        marks = re.findall(r"\[#(\d+)\]", INJECTED.sub("", said))  # recall can quote another turn's number
        number = max(map(int, marks)) if marks and body.get("tools") else None
        self.requests.setdefault(number, []).append(body)
        step = self.script.get(number, "NO_REPLY" if body.get("tools") else "They talked about several things.")
        if isinstance(step, str):
            delta = {"content": step}
        elif any(each["role"] == "tool" for each in turn):
            delta = {"content": "Done."}
        else:
            delta = {"tool_calls": [self._call(body, number, *step)]}
        reason = "tool_calls" if "tool_calls" in delta else "stop"
        choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}]
        chunks = [json.dumps({"id": "scripted", "choices": [{"index": 0, **choice}]}) for choice in choices]
        return "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])

    def _call(self, body, number, name, arguments):
        if name not in [tool["function"]["name"] for tool in body["tools"]]:  # it is behind Tool Search
            name, arguments = "tool_call", {"id": name, "args": arguments}
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"index": 0, "id": f"call_{number}", "type": "function", "function": function}


class Telegram(JsonServer):
    def __init__(self):
        super().__init__()
        self.polled = threading.Event()
        self.sent = queue.Queue()
        self._updates = []
        self._ids = count(1)

    def write(self, sender, text, group=None):
        person = {"id": sender, "is_bot": False, "first_name": f"Person{sender}"}
        chat = {"id": group, "type": "supergroup", "title": "Club"} if group else {"id": sender, "type": "private"}
        number = next(self._ids)
        message = {"message_id": number, "date": int(time.time()), "from": person, "chat": chat, "text": text}
        self._updates.append({"update_id": number, "message": message})

    def answer(self, path, body):
        method, result = path.rpartition("/")[2].partition("?")[0], True
        if method == "getMe":
            result = BOT
        elif method == "getWebhookInfo":
            result = {"url": "", "pending_update_count": 0}
        elif method == "getUpdates":
            self.polled.set()
            for _ in range(20):
                if result := [each for each in self._updates if each["update_id"] >= (body.get("offset") or 0)]:
                    break
                time.sleep(0.05)
        elif method == "sendMessage":
            self.sent.put(body["text"])
            result = {"message_id": next(self._ids), "date": int(time.time()), "chat": {"id": int(body["chat_id"])}}
        return "application/json", json.dumps({"ok": True, "result": result})
