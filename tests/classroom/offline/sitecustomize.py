"""With this folder on PYTHONPATH, a Python process that reaches for another machine ends at once.

An exception would not do, since a library could swallow it.
"""

import os
import sys

_LOCAL = {None, "", "localhost", "127.0.0.1", "::1"}


def _refuse_the_network(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in _LOCAL:
        os.write(2, f"The network was asked for {host}.\n".encode())
        os._exit(86)


sys.addaudithook(_refuse_the_network)
