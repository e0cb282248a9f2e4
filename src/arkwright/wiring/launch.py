"""`launch.py NAME SCRIPT ARGUMENT...`: have the launcher run a script, and exit as it does.

Every job starts this, so it imports only what is built into Python.
"""

import _socket
import marshal
import os
import sys


def is_ours(connection: _socket.socket) -> bool:
    """Any user of this machine can connect to the name, or take it once it is free."""
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    return int.from_bytes(credentials[4:8], sys.byteorder) == os.geteuid()


def _launch(name: str, arguments: list[str]) -> int:
    server = _socket.socket(_socket.AF_UNIX)
    if server.connect_ex(f"\0{name}") or not is_ours(server):  # as when the command is run by hand
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", *arguments])
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    try:
        server.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
        request = ([*map(os.fsencode, arguments)], dict(os.environb), os.getcwdb())
        server.sendall(marshal.dumps(request))
        return (server.recv(1) or b"\1")[0]  # a job that is killed sends nothing
    except OSError:
        return 1


if __name__ == "__main__":
    try:
        sys.exit(_launch(sys.argv[1], sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(1)
