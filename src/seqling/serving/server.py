"""Opens the server's socket, and runs uvicorn on it."""

import asyncio
import ipaddress
import logging
import os
import socket
from collections.abc import Mapping

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from seqling import limits
from seqling.errors import OptionError
from seqling.jobs.base.model import Model
from seqling.serving.app import make_app

log = logging.getLogger(__name__)
_SHUTDOWN_SECONDS = 3  # What the requests under way get to finish, after Ctrl-C.
_MAX_PORT = 65_535


class _H11WithDeadline(H11Protocol):
    """Closes a connection whose headers come too slowly. uvicorn would wait for them for ever."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._update_deadline()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._update_deadline()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._update_deadline()

    def _update_deadline(self) -> None:
        """Keep a timer running for as long as the connection waits for a request's headers."""
        is_waiting = self.cycle is None or self.cycle.response_complete
        if is_waiting and self._deadline is None:
            self._deadline = self.loop.call_later(limits.SERVED_SECONDS, self.transport.close)
        elif not is_waiting and self._deadline:
            self._deadline.cancel()
            self._deadline = None


def serve(models: Mapping[str, Model], host: str, port: int) -> None:
    """Serve these models, each under its name, until the process is told to stop."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        allowed_hosts = None
        if ipaddress.ip_address(address).is_loopback:
            allowed_hosts = frozenset({"localhost", "127.0.0.1", "::1", host.lower()})
        else:
            log.warning("Anyone who can reach this address can use the models: there is no login.")
        logging.getLogger("seqling.jobs").setLevel(logging.ERROR)  # Notices quote users' text.
        config = uvicorn.Config(
            make_app(models, allowed_hosts),
            access_log=False,
            log_level="critical",
            lifespan="off",
            ws="none",
            http=_H11WithDeadline,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        url_host = f"[{address}]" if ":" in address else address
        names = ", ".join(models)
        log.info("Serving %s at http://%s:%d/ (Ctrl-C stops it).", names, url_host, port)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port <= _MAX_PORT:
        raise OptionError("Give a --host such as 127.0.0.1, and a --port from 0 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        # A failure to look the name up has a negative number, or none.
        error_number = getattr(error, "errno", None) or 0
        cause = os.strerror(error_number) if error_number > 0 else "there is no such host"
        raise OptionError(
            f"Cannot listen on {host}:{port}: {cause}. Give another --host or --port."
        ) from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
