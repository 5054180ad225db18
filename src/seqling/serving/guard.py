"""Refuses requests from the wrong sender, or too large or too many, before they reach a model."""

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
_SECURITY_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src data:; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Refusal(Exception):
    """A request cannot be answered. `field` is the field or header at fault, if there is one."""

    def __init__(self, status: int, field: str | None, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.field = field

    def response(self) -> Response:
        """Return the JSON response that tells the client why."""
        error = f"{self.field}: {self}" if self.field else str(self)
        headers = {"retry-after": "1"} if self.status == 429 else None
        content = json.dumps({"error": error, "field": self.field})
        return Response(content, self.status, headers, "application/json")


@dataclass
class Load:
    """The number of POST requests that are being answered or are waiting."""

    requests: int = 0


@dataclass
class Guard:
    """ASGI middleware that checks each request, and adds security headers to each response."""

    app: ASGIApp
    load: Load
    # The names that a Host header may have, or None for any. On loopback, another name means that
    # a web page has pointed its own name at this machine (DNS rebinding).
    allowed_hosts: frozenset[str] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Check a request, and either refuse it or pass it on to the app."""
        has_started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                message["headers"] = [*message["headers"], *_SECURITY_HEADERS]
            await send(message)

        try:
            self._check_sender(Headers(scope=scope))
            if scope["method"] == "POST":
                await self._handle_post(scope, receive, send_with_headers)
            else:
                await self.app(scope, receive, send_with_headers)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send_with_headers)
        except Exception as error:
            # Only the type is logged, since the message or the traceback could hold a user's text.
            log.error("A request failed with %s. Please report this fault.", type(error).__name__)
            if not has_started:
                failure = Refusal(500, None, "The server failed to answer.")
                await failure.response()(scope, receive, send_with_headers)

    def _check_sender(self, headers: Headers) -> None:
        """Refuse a request for another host, or from a page of another origin."""
        host = headers.get("host", "").lower()
        if self.allowed_hosts is not None and _host_name(host) not in self.allowed_hosts:
            raise Refusal(403, "Host", "This server answers only to localhost.")
        if "origin" in headers and not _is_same_origin(headers["origin"], host):
            raise Refusal(403, "Origin", "Pages from other origins may not use this server.")

    async def _handle_post(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Read the whole body within the limits, and only then pass the request to the app."""
        headers = Headers(scope=scope)
        _check_size(int(headers.get("content-length", 0)))
        media_type = headers.get("content-type", "").partition(";")[0]
        if media_type.strip().lower() != "application/json":
            raise Refusal(415, "Content-Type", "Send the body as application/json.")
        if self.load.requests >= limits.SERVED_REQUESTS:
            cause = f"{limits.SERVED_REQUESTS} requests are under way, which is the limit."
            raise Refusal(429, None, f"{cause} Try again shortly.")

        self.load.requests += 1
        try:
            unread = [{"type": "http.request", "body": await _read_body(receive)}]

            async def replay() -> Message:
                """Give the app the body, and after that the client's own messages."""
                return unread.pop() if unread else await receive()

            await self.app(scope, replay, send)
        finally:
            self.load.requests -= 1


def _host_name(host: str) -> str:
    """Return a Host header without its port, and without the brackets of an IPv6 address."""
    without_port = host if host.endswith("]") else host.rsplit(":", 1)[0]
    return without_port.strip("[]")


def _is_same_origin(origin: str, host: str) -> bool:
    try:
        return urlsplit(origin).netloc.lower() == host
    except ValueError:
        return False


def _check_size(byte_count: int) -> None:
    if byte_count > limits.SERVED_BYTES:
        cause = f"The request is past the limit of {limits.SERVED_BYTES:,} bytes."
        raise Refusal(413, "body", f"{cause} Split the request.")


async def _read_body(receive: Receive) -> bytes:
    """Return a request's whole body. Refuse one that is too large or comes too slowly."""
    body = bytearray()
    with anyio.move_on_after(limits.SERVED_SECONDS):
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            _check_size(len(body))
            if not message.get("more_body"):
                return bytes(body)
    cause = f"The request did not arrive whole within {limits.SERVED_SECONDS} seconds."
    raise Refusal(408, "body", f"{cause} Send it again.")
