"""The only interface that Trident's servers listen on."""

import os
import socket

from trident.errors import TridentError

HOST = "127.0.0.1"


def listen(port: int, remedy: str) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise TridentError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. {remedy}") from None
    # asyncio sets this only on sockets that it made itself. Without it a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
