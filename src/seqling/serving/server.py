"""Listening, and running uvicorn until it is told to stop."""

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
_SECONDS_TO_FINISH = 3


class _Impatient(H11Protocol):
    """uvicorn would wait for ever for a request's headers."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._watch()

    def _watch(self) -> None:
        is_waiting = self.cycle is None or self.cycle.response_complete
        if is_waiting and self._deadline is None:
            self._deadline = self.loop.call_later(limits.SERVED_SECONDS, self.transport.close)
        elif not is_waiting and self._deadline:
            self._deadline.cancel()
            self._deadline = None


def serve(models: Mapping[str, Model], host: str, port: int) -> None:
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        hosts = None
        if ipaddress.ip_address(address).is_loopback:
            hosts = frozenset({"localhost", "127.0.0.1", "::1", host.lower()})
        else:
            log.warning("Anyone who can reach this address can use the models: there is no login.")
        logging.getLogger("seqling.jobs").setLevel(logging.ERROR)  # Notices quote users' text.
        config = uvicorn.Config(
            make_app(models, hosts),
            access_log=False,
            log_level="critical",
            lifespan="off",
            ws="none",
            http=_Impatient,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        shown = f"[{address}]" if ":" in address else address
        log.info("Serving %s at http://%s:%d/ (Ctrl-C stops it).", ", ".join(models), shown, port)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port < 65_536:
        raise OptionError("Give a --host such as 127.0.0.1, and a --port from 0 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "there is no such host"
        raise OptionError(
            f"Cannot listen on {host}:{port}: {cause}. Give another --host or --port."
        ) from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
