"""Two ways to watch a program's log: a file to count in, and a pipe to time lines by."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.model import MeasurementError

CHUNK = 1 << 20
PATIENCE_SECONDS = 120


class FileLog:
    """Costs the writer nothing beyond the file. Each search goes on from where the last one stopped."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def open_for_writer(self) -> int:
        return os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)

    def size(self) -> int:
        return self._path.stat().st_size

    def last_words(self) -> str:
        with self._path.open("rb") as file:
            file.seek(max(0, self.size() - 500))
            return file.read().decode(errors="replace")

    def count(self, text: bytes, start: int, end: int) -> int:
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(end - start).count(text)

    def wait_for(self, wanted: dict[bytes, int], check_writer: Callable[[], None]) -> dict[bytes, float]:
        """For each text, the time at which it had appeared as often as wanted."""
        remaining = dict(wanted)
        seen_at: dict[bytes, float] = {}
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        for now, lines in self._follow():
            for text in wanted.keys() - seen_at.keys():
                remaining[text] -= lines.count(text)
                if remaining[text] <= 0:
                    seen_at[text] = now
            if len(seen_at) == len(wanted):
                break
            check_writer()
            if time.monotonic() > give_up_at:
                raise MeasurementError(f"the log still lacks {remaining} after {PATIENCE_SECONDS} s")
        return seen_at

    def _follow(self) -> Iterator[tuple[float, bytes]]:
        with self._path.open("rb", buffering=0) as file:
            while True:
                file.seek(self._offset)
                chunk = file.read(CHUNK)
                lines = chunk[: chunk.rfind(b"\n") + 1]
                self._offset += len(lines)
                yield time.time(), lines
                if len(chunk) < CHUNK:
                    time.sleep(0.001)


class PipeLog:
    """Stamps what arrives and leaves the parsing for later, so that the reader is always ready."""

    def __init__(self) -> None:
        self._arrivals: list[tuple[float, bytes]] = []
        self._searched = 0

    def open_for_writer(self) -> int:
        read_end, write_end = os.pipe()
        fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, CHUNK)
        threading.Thread(target=self._collect, args=(read_end,), daemon=True).start()
        return write_end

    def last_words(self) -> str:
        return b"".join(lines for _, lines in self._arrivals[-5:])[-500:].decode(errors="replace")

    def arrivals(self) -> list[tuple[float, bytes]]:
        """Whole lines, with the wall time at which they came."""
        return list(self._arrivals)

    def wait_for(self, text: bytes, check_writer: Callable[[], None]) -> float:
        """The time at which the text next arrived."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < give_up_at:
            for arrived_at, lines in self._arrivals[self._searched:]:
                self._searched += 1
                if text in lines:
                    return arrived_at
            check_writer()
            time.sleep(0.01)
        raise MeasurementError(f"the log still lacks {text!r} after {PATIENCE_SECONDS} s")

    def _collect(self, read_end: int) -> None:
        unfinished = b""
        while chunk := os.read(read_end, 1 << 16):
            now = time.time()
            lines, newline, unfinished = (unfinished + chunk).rpartition(b"\n")
            self._arrivals.append((now, lines + newline))
        os.close(read_end)
