"""An HTTP server that answers as a language model's does, from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hang:
    """Says nothing until the caller hangs up."""


class ScriptedModel(ThreadingHTTPServer):
    """`script` has, by purpose, a function of the prompt's data or a list of replies in turn.

    A reply is its JSON, text as it is, `Hang`, or a status with a body, which may
    hold the `location` of a redirect.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.hung_up = {}, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.options = ("--model", "scripted", "--model-url", f"{self.url}/v1")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def reply(self, purpose, data):
        replies = self.script.get(
            purpose, [{"patterns": []} if purpose == "order" else {"units": []}]
        )
        if callable(replies):
            return replies(data)
        return replies.pop(0) if len(replies) > 1 else replies[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, request))
        is_anthropic = self.path.endswith("/messages")
        purpose = "translate" if is_anthropic else request["response_format"]["json_schema"]["name"]
        reply = self.server.reply(purpose, json.loads(request["messages"][-1]["content"]))
        if reply is Hang:
            self.rfile.read(1)
            self.server.hung_up.set()
            return
        text = reply if isinstance(reply, str) else json.dumps(reply)
        if isinstance(reply, tuple):
            status, body = reply
        elif is_anthropic:
            usage = {"input_tokens": 70, "output_tokens": 30}
            status, body = 200, {"content": [{"type": "text", "text": text}], "usage": usage}
        else:
            choices = [{"message": {"content": text}}]
            status, body = 200, {"choices": choices, "usage": {"total_tokens": 100}}
        self.send_response(status)
        if "location" in body:
            self.send_header("Location", body["location"] + self.path)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
