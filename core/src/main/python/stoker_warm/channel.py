"""Messages, and open files with them, between processes of one interpreter."""

from __future__ import annotations

import marshal
import sys

# The client uses this module too, and cannot afford the import of `socket`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket
    from collections.abc import Sequence
    from typing import Any
else:
    import _socket as socket

LENGTH_BYTES = 4
INT_BYTES = 4
MOST_FILES = 64


def send(connection: socket.socket, message: Any, files: Sequence[int] = ()) -> None:
    body = marshal.dumps(message)
    length = len(body).to_bytes(LENGTH_BYTES, "big")
    if files:
        numbers = b"".join(number.to_bytes(INT_BYTES, sys.byteorder) for number in files)
        connection.sendmsg([length], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)])
        length = b""
    connection.sendall(length + body, socket.MSG_NOSIGNAL)


def receive(connection: socket.socket) -> Any:
    return receive_with_files(connection)[0]


def receive_with_files(connection: socket.socket) -> tuple[Any, list[int]]:
    """Raises ConnectionError if the other end has gone."""
    length, attached, _, _ = connection.recvmsg(LENGTH_BYTES, socket.CMSG_LEN(MOST_FILES * INT_BYTES))
    files = [number for _, _, numbers in attached for number in memoryview(numbers).cast("i")]
    length += _read(connection, LENGTH_BYTES - len(length))
    return marshal.loads(_read(connection, int.from_bytes(length, "big"))), files


def _read(connection: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        part = connection.recv(count - len(data))
        if not part:
            raise ConnectionResetError
        data += part
    return data
