"""A name server on loopback that answers as a cluster's does for headless Services: with every ready pod's address."""

import socket
import struct
import threading
from collections import defaultdict
from contextlib import contextmanager
from socketserver import BaseRequestHandler, UDPServer

_HEADER_BYTES, _TYPE_A = 12, b"\0\1"  # the layouts are those of RFC 1035


class _Handler(BaseRequestHandler):
    def handle(self):
        query, connection = self.request
        end = query.index(0, _HEADER_BYTES) + 1
        name = query[_HEADER_BYTES + 1 :][: query[_HEADER_BYTES]].decode().lower()
        found = list(self.server.records[name]) if query[end : end + 2] == _TYPE_A else []
        header = query[:2] + struct.pack("!5H", 0x8580, 1, len(found), 0, 0)
        answers = (struct.pack("!3HIH", 0xC000 | _HEADER_BYTES, 1, 1, 0, 4) + socket.inet_aton(ip) for ip in found)
        connection.sendto(header + query[_HEADER_BYTES : end + 4] + b"".join(answers), self.client_address)


@contextmanager
def name_server():
    """Gives its address, and the sets of addresses by name, which the caller fills."""
    with UDPServer(("127.0.0.1", 0), _Handler) as server:
        server.records = defaultdict(set)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", server.records
        finally:
            server.shutdown()
