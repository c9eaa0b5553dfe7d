"""A PostgreSQL server of a window's own, with Debian's programs and default settings."""

import os
import secrets
import shutil
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.daemon import Row
from harness.logs import FileLog
from harness.model import Window
from harness.process import Command, Server, output_of

READY = b"ready to accept connections"
ACCOUNT = "postgres"
USER = "bench"
# The harness asks for counts from here, so that its own statements are not among them.
OBSERVER = "postgres"

SETTINGS = [
    "--listen_addresses=127.0.0.1",
    "--unix_socket_directories=",
    "--shared_preload_libraries=pg_stat_statements",
    "--pg_stat_statements.track_utility=on",
]


@dataclass(frozen=True)
class Postgres:
    programs: Path
    port: int
    env: dict[str, str]  # Gives a client the password.

    def url(self, database: str) -> str:
        return f"postgresql://{USER}@127.0.0.1:{self.port}/{database}"

    def jdbc_url(self, database: str) -> str:
        return f"jdbc:postgresql://127.0.0.1:{self.port}/{database}?user={USER}"

    def ask(self, database: str, sql: str) -> str:
        flags = ["--no-psqlrc", "--no-align", "--tuples-only", "--command", sql]
        return output_of([self.programs / "psql", *flags, self.url(database)], self.env).strip()

    def create(self, database: str) -> None:
        self.ask(OBSERVER, f"CREATE DATABASE {database}")

    def insert_tasks(self, database: str, rows: Iterable[Row]) -> None:
        """The rows must all have the same columns."""
        listed = list(rows)
        columns = ", ".join(f'"{column}"' for column in listed[0])
        values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in listed)
        self.ask(database, f"INSERT INTO tasks ({columns}) VALUES {values}")

    def track_statements(self, level: str) -> None:
        self.ask(OBSERVER, f"ALTER SYSTEM SET pg_stat_statements.track = '{level}'")
        self.ask(OBSERVER, "SELECT pg_reload_conf()")

    def statements(self, database: str) -> int:
        """How many the database's clients have sent while tracking was on."""
        rows = f"pg_stat_statements JOIN pg_database d ON d.oid = dbid WHERE datname = '{database}'"
        return int(self.ask(OBSERVER, f"SELECT coalesce(sum(calls), 0) FROM {rows} AND toplevel"))


def literal(value: str | int) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def unprivileged(window: Window, home: Path) -> Command:
    """The start of a command line that runs as the owner of `home`, since PostgreSQL refuses root."""
    if os.geteuid() != 0:
        return []
    shutil.chown(home, ACCOUNT, ACCOUNT)
    for folder in (window.folder, window.folder.parent):
        folder.chmod(0o711)
    return ["setpriv", "--reuid", ACCOUNT, "--regid", ACCOUNT, "--init-groups"]


def initialise(initdb: Command, home: Path, password: str) -> None:
    """Without a password, any local account could add a task and so run commands as the daemon."""
    password_file = home / "password"
    password_file.write_text(password, encoding="utf-8")
    password_file.chmod(0o644)
    access = ["--username", USER, "--auth=password", f"--pwfile={password_file}"]
    output_of([*initdb, *access, "--no-locale", "--encoding=UTF8", home / "data"])


@contextmanager
def postgres(window: Window) -> Iterator[Postgres]:
    programs, home, password = window.tools.postgres, window.folder / "postgres", secrets.token_hex(16)
    home.mkdir(mode=0o700)
    as_owner = unprivileged(window, home)
    initialise([*as_owner, programs / "initdb"], home, password)
    port, log = free_port(), FileLog(window.folder / "postgres.log")
    command: Command = [*as_owner, programs / "postgres", "-D", home / "data", f"--port={port}", *SETTINGS]
    with Server(command, log, {}) as process:
        log.wait_for({READY: 1}, process.check_alive)
        server = Postgres(programs, port, {"PGPASSWORD": password})
        server.ask(OBSERVER, "CREATE EXTENSION pg_stat_statements")
        # Tracking costs more to whoever sends more statements, so rates are taken without it.
        server.track_statements("none")
        yield server
