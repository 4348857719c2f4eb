"""A server on a loopback port that Inspect's real OpenAI and Anthropic providers can call.

    with Loopback(lambda request: Fault.CUT_OFF if "X3" in request.text else "FINAL: 0.7") as server:
        subprocess.run(command, env=os.environ | server.env)
    assert all(request.finished for request in server.requests)

It serves batches too, and streams for Anthropic. OpenAI streams only on demand, and is not streamed here.
"""

import email
import json
import math
import select
import socket
import threading
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4

# One model for each API. Inspect chooses between OpenAI's two by the model's name.
MODELS = {"chat": "openai/gpt-4o-mini", "responses": "openai/gpt-5", "messages": "anthropic/claude-haiku-4-5"}
_APIS = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "messages"}
# Inspect sends this of its own accord, to learn whether a reasoning model offers summaries.
_PROBE = "Please say 'hello, world'"


class Fault(Enum):
    RATE_LIMIT = 429
    SERVER_ERROR = 500
    REJECTED = 400
    BAD_KEY = 401
    UNKNOWN_MODEL = 404
    HANG = "hang"
    EMPTY = "empty"
    CUT_OFF = "cut_off"
    ONLY_THOUGHT = "only_thought"
    # OpenAI marks a model's own refusal in the content, and ends it with an ordinary stop.
    REFUSED = "refused"
    FILTERED = "filtered"


# A cut-off reply can still look readable: this one might have gone on to say 0.95.
FAULT_TEXTS = {
    Fault.EMPTY: "",
    Fault.ONLY_THOUGHT: "",
    Fault.CUT_OFF: "The evidence is strong.\nFINAL: 0",
    Fault.REFUSED: "I can't help with that.",
    Fault.FILTERED: "",
}
_AT_THE_LIMIT = (Fault.CUT_OFF, Fault.ONLY_THOUGHT)
_ERRORS = {
    Fault.REJECTED: ("invalid_request_error", "invalid_value", "The request is not valid."),
    Fault.RATE_LIMIT: ("rate_limit_error", "rate_limit_exceeded", "Too many requests."),
    Fault.SERVER_ERROR: ("api_error", "server_error", "The server failed."),
    Fault.BAD_KEY: ("authentication_error", "invalid_api_key", "The API key is not valid."),
    Fault.UNKNOWN_MODEL: ("not_found_error", "model_not_found", "The model does not exist."),
}


class Message(NamedTuple):
    role: str
    text: str


class ToolUse(NamedTuple):
    """One tool call. A reply may be a list of them."""

    name: str
    arguments: dict


@dataclass
class Request:
    """One model call. `finished` means that a reply, not an HTTP error, went to a waiting client.

    `respond` may set `reasoning_tokens`, a further `latency`, or `counted` to omit the usage.
    """

    api: str
    body: dict
    batched: bool = False
    reply: str | Fault | list[ToolUse] | None = None
    finished: bool = False
    reasoning_tokens: int = 0
    latency: float = 0.0
    counted: bool = True

    @property
    def messages(self):
        """The conversation, with every API's instructions under the role `system`."""
        turns = self.body["input" if self.api == "responses" else "messages"]
        if system := self.body.get("system") or self.body.get("instructions"):
            turns = [{"role": "system", "content": system}, *turns]
        roles = [turn.get("role", "tool").replace("developer", "system") for turn in turns]
        return [Message(role, _text(turn)) for role, turn in zip(roles, turns, strict=True)]

    @property
    def may_use_tools(self):
        return bool(self.body.get("tools")) and self.body.get("tool_choice") not in ("none", {"type": "none"})

    @property
    def tool_uses(self):
        return self.reply if isinstance(self.reply, list) else []

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def reply_text(self):
        return "" if self.tool_uses else FAULT_TEXTS.get(self.reply, self.reply)

    @property
    def usage(self):
        """Input and output tokens, at four characters a token."""
        written = len(self.reply_text) // 4 + 1 + self.reasoning_tokens
        return len(self.text) // 4 + 3 * len(self.messages), written


class Loopback(ThreadingHTTPServer):
    """Answers with `respond(request)`, a text, a `Fault` or a list of `ToolUse`, after `latency` seconds.

    `respond` is called for one request at a time, which is by then the last of `requests`.
    If it raises, the client gets a 400 and the error is raised again when the block ends.
    """

    request_queue_size = 256

    def __init__(self, respond, latency=0.0, one_at_a_time=False, largest_batch=math.inf):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.latency = respond, latency
        self.slot = threading.Lock() if one_at_a_time else nullcontext()
        self.largest_batch, self.batch_sizes = largest_batch, []
        self.requests, self.errors, self.stored = [], [], {}
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "loopback-key",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "loopback-key",
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]

    def receive(self, api, body, batched=False):
        request = Request(api, body, batched)
        with self.lock:
            self.requests.append(request)
            request.reply = self.respond(request)
        return request

    def store(self, content):
        name = uuid4().hex
        self.stored[name] = content
        return name


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        name = self.path.partition("?")[0].removesuffix("/content").rpartition("/")[2]
        self._send(*((200, self.server.stored[name]) if name in self.server.stored else (404, {})))

    def do_POST(self):
        path = self.path.partition("?")[0]
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:
            return
        try:
            if path in _APIS:
                self._call(_APIS[path], json.loads(data))
            elif path == "/v1/files":
                self._upload(data)
            elif path == "/v1/batches":
                self._openai_batch(json.loads(data))
            elif path == "/v1/messages/batches":
                self._anthropic_batch(json.loads(data))
            else:
                self._send(404, {})
        except Exception as error:
            self.server.errors.append(error)
            self._send(400, {"error": {"message": repr(error)}})

    def _call(self, api, body):
        if body.get("input") == _PROBE:
            self._send(*_answer(Request(api, {**body, "input": []}, reply="hello, world")))
            return
        request = self.server.receive(api, body)
        latency = None if request.reply is Fault.HANG else self.server.latency + request.latency
        with self.server.slot:
            if self._client_left() or self._waited_in_vain(latency):
                return
        status, answer = _answer(request)
        if self._client_left():
            return
        request.finished = status == 200
        if request.finished and api == "messages" and body.get("stream"):
            self._send(status, _anthropic_stream(answer), "text/event-stream")
        else:
            self._send(status, answer)

    def _waited_in_vain(self, seconds):
        """Wait, unless the server closes or the client leaves first."""
        end = math.inf if seconds is None else time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if self.server.closing.wait(min(left, 0.05)) or self._client_left():
                return True
        return False

    def _client_left(self):
        with suppress(ConnectionError):
            readable, _, _ = select.select([self.connection], [], [], 0)
            return bool(readable) and not self.connection.recv(1, socket.MSG_PEEK)
        return True

    def _send(self, status, content, content_type="application/json"):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            if status >= 429:
                self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def _upload(self, data):
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + data)
        (file,) = (part for part in form.walk() if part.get_filename())
        self._send(200, {"id": self.server.store(file.get_payload(decode=True).decode())})

    def _batched(self, api, body):
        request = self.server.receive(api, body, batched=True)
        if request.reply is Fault.HANG:
            raise ValueError("One call of a batch cannot hang.")
        status, answer = _answer(request)
        request.finished = status == 200
        return status, answer

    def _openai_batch(self, body):
        lines, calls = [], self.server.stored[body["input_file_id"]].splitlines()
        self.server.batch_sizes.append(len(calls))
        if len(calls) > self.server.largest_batch:
            errors = {"data": [{"code": "token_limit_exceeded", "message": "Too many tokens are enqueued."}]}
            batch = {"status": "failed", "created_at": int(time.time()), "errors": errors}
            self._send(200, {"id": self.server.store(batch)})
            return
        for call in map(json.loads, calls):
            status, answer = self._batched(_APIS[call["url"]], call["body"])
            lines.append(
                {"custom_id": call["custom_id"], "response": {"status_code": status, "body": answer}}
            )
        batch = {"status": "completed", "created_at": int(time.time())}
        batch["output_file_id"] = self.server.store("\n".join(map(json.dumps, lines)))
        self._send(200, {"id": self.server.store(batch)})

    def _anthropic_batch(self, body):
        lines, counts = [], {"succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
        for call in body["requests"]:
            status, answer = self._batched("messages", call["params"])
            kind, key = ("succeeded", "message") if status == 200 else ("errored", "error")
            counts[kind] += 1
            lines.append({"custom_id": call["custom_id"], "result": {"type": kind, key: answer}})
        results = self.server.store("\n".join(map(json.dumps, lines)))
        batch = {"processing_status": "ended", "created_at": int(time.time()), "request_counts": counts}
        batch["results_url"] = f"{self.server.url}/v1/files/{results}"
        self._send(200, {"id": self.server.store(batch)})


def _text(turn):
    """The text of a message, a block or a tool's result."""
    content = turn.get("text") or turn.get("content") or turn.get("output") or ""
    return content if isinstance(content, str) else "".join(map(_text, content))


def _answer(request):
    if request.tool_uses:
        status, answer = _answer(replace(request, reply=""))
        return status, _with_tool_calls(answer, request)
    if request.reply in _ERRORS:
        kind, code, message = _ERRORS[request.reply]
        return request.reply.value, {
            "type": "error",
            "error": {"type": kind, "code": code, "message": message},
        }
    fields = {"chat": _chat, "responses": _responses, "messages": _messages}[request.api](request)
    if not request.counted:
        del fields["usage"]
    return 200, {"id": uuid4().hex, "model": request.body["model"], **fields}


def _with_tool_calls(answer, request):
    uses = [(f"call_{uuid4().hex}", use) for use in request.tool_uses]
    functions = [(name, {"name": use.name, "arguments": json.dumps(use.arguments)}) for name, use in uses]
    if request.api == "chat":
        calls = [{"id": name, "type": "function", "function": function} for name, function in functions]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
        return answer | {"choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]}
    if request.api == "responses":
        calls = [{"type": "function_call", "call_id": name, **function} for name, function in functions]
        return answer | {"output": calls}
    blocks = [
        {"type": "tool_use", "id": name, "name": use.name, "input": use.arguments} for name, use in uses
    ]
    return answer | {"content": blocks, "stop_reason": "tool_use"}


def _chat(request):
    read, written = request.usage
    key = "refusal" if request.reply is Fault.REFUSED else "content"
    ending = {**dict.fromkeys(_AT_THE_LIMIT, "length"), Fault.FILTERED: "content_filter"}.get(
        request.reply, "stop"
    )
    message = {"role": "assistant", "content": None, key: request.reply_text}
    return {
        "object": "chat.completion",
        "created": int(time.time()),
        "choices": [{"index": 0, "finish_reason": ending, "message": message}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _responses(request):
    read, written = request.usage
    reason = {**dict.fromkeys(_AT_THE_LIMIT, "max_output_tokens"), Fault.FILTERED: "content_filter"}.get(
        request.reply
    )
    status = "incomplete" if reason else "completed"
    block = {"type": "output_text", "text": request.reply_text, "annotations": []}
    if request.reply is Fault.REFUSED:
        block = {"type": "refusal", "refusal": request.reply_text}
    message = {"type": "message", "id": uuid4().hex, "role": "assistant", "status": status}
    return {
        "object": "response",
        "created_at": int(time.time()),
        "status": status,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": [{**message, "content": [block]}],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        },
    }


def _messages(request):
    read, written = request.usage
    endings = {
        **dict.fromkeys(_AT_THE_LIMIT, "max_tokens"),
        Fault.REFUSED: "refusal",
        Fault.FILTERED: "refusal",
    }
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": request.reply_text}] if request.reply_text else [],
        "stop_reason": endings.get(request.reply, "end_turn"),
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _anthropic_stream(message):
    events = [("message_start", {"message": {**message, "content": [], "stop_reason": None}})]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        events += [
            ("content_block_start", {"index": index, "content_block": block | empty}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    ending = {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    events += [("message_delta", ending), ("message_stop", {})]
    return "".join(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events)
