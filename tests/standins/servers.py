"""Real Redis and PostgreSQL on loopback, from installed binaries.

Import the four fixtures into a conftest.py. `redis_url` and `postgres_url` give each test an empty database;
`redis_server` and `postgres_server` can `stop`, `start` and `restart`. Benchmarks use the classes directly.
"""

import asyncio
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def binary(name):
    """Debian keeps PostgreSQL's programs off the PATH."""
    versions = sorted(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3])
    )
    if found := (str(versions[-1]) if versions else shutil.which(name)):
        return found
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed")


class Server:
    stop_signal = signal.SIGKILL
    user = None

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="footnote-server-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        if self.process:
            return
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, cwd=self.folder, user=self.user
            )
        deadline = time.monotonic() + 60
        while not self.ready():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.03)

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)
            self.process = None

    async def restart(self, down_for=0.0):
        await asyncio.to_thread(self.stop)
        await asyncio.sleep(down_for)
        await asyncio.to_thread(self.start)


class RedisServer(Server):
    """It saves nothing, so a restart also wipes it."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        return [binary("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]

    def ready(self):
        try:
            return self.send("PING") == b"+PONG\r\n"
        except OSError:
            return False

    def send(self, command):
        with socket.create_connection(("127.0.0.1", self.port), timeout=10) as connection:
            connection.sendall(f"{command}\r\n".encode())
            return connection.recv(1024)

    def wipe(self):
        assert self.send("FLUSHALL") == b"+OK\r\n"


class PostgresServer(Server):
    stop_signal = signal.SIGINT  # A fast shutdown, which drops the connections.
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def prepare(self):
        command = [
            binary("initdb"),
            "data",
            "-U",
            "footnote",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        if self.user:
            shutil.chown(self.folder, self.user)
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        return [binary("postgres"), "-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-F"]

    def ready(self):
        return self.client("pg_isready", "-d", "postgres", check=False).returncode == 0

    def client(self, name, *arguments, check=True):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "footnote"]
        return subprocess.run([binary(name), *where, *arguments], check=check, capture_output=True, text=True)

    def new_database(self):
        """In fact an empty schema, which is many times quicker to make and to remove."""
        name = f"footnote_{secrets.token_hex(4)}"
        self.client("psql", "-X", "-d", "postgres", "-c", f"CREATE SCHEMA {name}")
        return f"postgres://footnote@127.0.0.1:{self.port}/postgres?search_path={name}"


@pytest.fixture(scope="session")
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with PostgresServer() as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    redis_server.start()
    redis_server.wipe()
    return redis_server.url


@pytest.fixture
def postgres_url(postgres_server):
    postgres_server.start()
    return postgres_server.new_database()
