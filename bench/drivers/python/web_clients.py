"""Keeps a tickd on loopback busy with API requests and slow clients, and prints when and how fast.

Usage: TICKD_TOKEN=... web_clients.py PORT SECONDS
"""

import itertools
import json
import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

BUSY_CLIENTS = 16
SLOW_SENDERS = SLOW_READERS = 100
TRICKLE_SECONDS = 0.1
PATIENCE_SECONDS = 60
PATHS = ["/api/tasks", "/api/tasks?q=no-such-text", "/api/runs", "/api/status", "/api/timeline", "/metrics"]


def head(path: str) -> bytes:
    """A request that lacks only its last, empty line."""
    token = os.environ["TICKD_TOKEN"]
    return f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n".encode()


def connect(port: int, first_bytes: bytes, receive_buffer: int | None = None) -> socket.socket:
    client = socket.socket()
    client.settimeout(PATIENCE_SECONDS)
    if receive_buffer:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    client.connect(("127.0.0.1", port))
    client.sendall(first_bytes)
    return client


def take_answer(client: socket.socket) -> None:
    response = HTTPResponse(client)
    response.begin()
    body = response.read()
    if response.status != 200:
        raise RuntimeError(f"a request got {response.status}: {body[:200]!r}")


def flood(port: int, end: float) -> int:
    """How many answers came in time."""
    answers, paths = 0, itertools.cycle(PATHS)
    with connect(port, b"") as client:
        while True:
            client.sendall(head(next(paths)) + b"\r\n")
            take_answer(client)
            if time.time() > end:
                return answers
            answers += 1


def trickle(senders: list[socket.socket], end: float) -> None:
    while time.time() < end:
        for sender in senders:
            sender.sendall(b"x")
        time.sleep(TRICKLE_SECONDS)


def main(port: int, seconds: float) -> None:
    senders = [connect(port, head("/api/status") + b"X-Padding: ") for _ in range(SLOW_SENDERS)]
    readers = [connect(port, head("/api/tasks?limit=200") + b"\r\n", 4096) for _ in range(SLOW_READERS)]
    start = time.time()
    end = start + seconds
    with ThreadPoolExecutor(BUSY_CLIENTS) as pool:
        floods = [pool.submit(flood, port, end) for _ in range(BUSY_CLIENTS)]
        trickle(senders, end)
    # An answer shows that a slow client stayed connected throughout.
    for sender in senders:
        sender.sendall(b"\r\n\r\n")
    for client in senders + readers:
        take_answer(client)
    print(json.dumps({"start": start, "end": end, "rate": sum(each.result() for each in floods) / seconds}))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
