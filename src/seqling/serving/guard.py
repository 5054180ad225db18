"""What every request passes before it reaches a model."""

import json
import logging
from dataclasses import dataclass
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seqling import limits

log = logging.getLogger(__name__)
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src data:; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Refusal(Exception):
    def __init__(self, status: int, field: str | None, message: str) -> None:
        super().__init__(message)
        self.status, self.field = status, field

    def response(self) -> Response:
        error = f"{self.field}: {self}" if self.field else str(self)
        headers = {"retry-after": "1"} if self.status == 429 else None
        content = json.dumps({"error": error, "field": self.field})
        return Response(content, self.status, headers, "application/json")


@dataclass
class Load:
    requests: int = 0


@dataclass
class Guard:
    app: ASGIApp
    load: Load
    # On loopback, any other name means that a web page has pointed its own name at this machine.
    hosts: frozenset[str] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started, message["headers"] = True, [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check_sender(Headers(scope=scope))
            if scope["method"] == "POST":
                await self._admit(scope, receive, send_with_headers)
            else:
                await self.app(scope, receive, send_with_headers)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send_with_headers)
        except Exception as error:  # Its message or traceback could hold a user's text.
            log.error("A request failed with %s. Please report this fault.", type(error).__name__)
            if not has_started:
                failure = Refusal(500, None, "The server failed to answer.")
                await failure.response()(scope, receive, send_with_headers)

    def _check_sender(self, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if self.hosts is not None and name.strip("[]") not in self.hosts:
            raise Refusal(403, "Host", "This server answers only to localhost.")
        try:
            is_own = "origin" not in headers or urlsplit(headers["origin"]).netloc.lower() == host
        except ValueError:
            is_own = False
        if not is_own:
            raise Refusal(403, "Origin", "Pages from other origins may not use this server.")

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        _check_size(int(headers.get("content-length", 0)))
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "Content-Type", "Send the body as application/json.")
        if self.load.requests >= limits.SERVED_REQUESTS:
            waiting = f"{limits.SERVED_REQUESTS} requests are under way, which is the limit."
            raise Refusal(429, None, f"{waiting} Try again shortly.")
        self.load.requests += 1
        try:
            unread = [{"type": "http.request", "body": await _read_body(receive)}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self.app(scope, replay, send)
        finally:
            self.load.requests -= 1


def _check_size(size: int) -> None:
    if size > limits.SERVED_BYTES:
        raise Refusal(413, "body", f"It is past the limit of {limits.SERVED_BYTES:,} bytes.")


async def _read_body(receive: Receive) -> bytes:
    body = bytearray()
    with anyio.move_on_after(limits.SERVED_SECONDS):
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            _check_size(len(body))
            if not message.get("more_body"):
                return bytes(body)
    raise Refusal(408, "body", f"It did not arrive within {limits.SERVED_SECONDS} seconds.")
