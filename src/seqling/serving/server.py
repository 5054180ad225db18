"""Listening, and running uvicorn until it is told to stop."""

import ipaddress
import logging
import os
import socket
from collections.abc import Mapping

import uvicorn

from seqling.errors import OptionError
from seqling.jobs.common.model import Model
from seqling.serving.app import make_app

log = logging.getLogger(__name__)
_SECONDS_TO_FINISH = 3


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
