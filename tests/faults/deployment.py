"""The whole product as real processes, with a host that restarts whichever exits."""

import asyncio
import json
import os
import signal
import sys
import tempfile
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime
from pathlib import Path

import httpx

from jobs.settings import JobSettings
from jobs.store import open_store
from tests.faults.world import BRISK, MODEL_KEY, Internet, Provider
from tests.standins import slack, telegram
from tests.standins.servers import PostgresServer, RedisServer, free_port

ROOT = Path(__file__).parents[2]
PROCFILE = dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())
CONSOLE_TOKEN, DATABASE_PASSWORD = "stand-in-console-token", "stand-in-database-password"
SECRETS = (MODEL_KEY, CONSOLE_TOKEN, DATABASE_PASSWORD, slack.BOT_TOKEN, slack.APP_TOKEN)
SECRETS += (slack.SIGNING_SECRET, telegram.TOKEN.partition(":")[2])
USERS = range(1000, 2000)


async def until(find, timeout=120, describe=lambda: "the condition never held"):
    deadline = time.monotonic() + timeout
    while not (found := find()):
        assert time.monotonic() < deadline, describe()
        await asyncio.sleep(0.05)
    return found


class Process:
    def __init__(self, name, command, env, folder):
        self.name, self._command, self._env, self._folder = name, command, env, folder
        self.lines, self.events = [], []
        self.unasked_exits = []
        self.peak_mib = 0
        self.ready = self._signalled = False
        self._child = None
        self._host = asyncio.create_task(self._keep_running())

    @property
    def pid(self):
        return self._child.pid

    @property
    def helpers(self):
        with suppress(FileNotFoundError, ProcessLookupError):
            return [
                int(pid) for pid in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
            ]
        return []

    @property
    def jobs(self):
        """Those that it holds now, by its log."""
        last = {
            event["job"]: event["event"]
            for event in self.events
            if event["pid"] == self.pid and event["event"].startswith("job ") and "job" in event
        }
        return {job for job, event in last.items() if event == "job started"}

    def cpu_seconds(self):
        """Its own, and its living helpers'."""
        return [sum(map(_cpu_seconds, pids)) for pids in ([self.pid], self.helpers)]

    def note_memory(self):
        self.peak_mib = max(self.peak_mib, sum(map(_peak_mib, [self.pid, *self.helpers])))

    def send(self, number):
        if number in (signal.SIGKILL, signal.SIGTERM):
            self.note_memory()
            self.ready, self._signalled = False, True
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    async def started(self):
        await until(lambda: self.ready, describe=lambda: "\n".join([self.name, *self.lines[-20:]]))

    async def restart(self, number):
        await self.started()
        self.send(number)
        await self.started()

    async def close(self):
        self._host.cancel()
        if self._child and self._child.returncode is None:
            self.send(signal.SIGKILL)
            await self._child.wait()

    async def _keep_running(self):
        while True:
            self._child = await asyncio.create_subprocess_shell(
                f"exec {self._command}",
                env=self._env,
                cwd=self._folder,
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=STDOUT,
                limit=2**22,
            )
            async for line in self._child.stdout:
                self._hear(line.decode().rstrip())
            status = await self._child.wait()
            if not self._signalled or status not in (0, -signal.SIGKILL):
                self.unasked_exits.append(f"{self.name} exited with {status}: {self.lines[-1:]}")
                await asyncio.sleep(1)
            self.ready = self._signalled = False

    def _hear(self, line):
        self.lines.append(line)
        if line.startswith("{"):
            event = json.loads(line)
            at = datetime.fromisoformat(event["timestamp"]).timestamp()
            self.events.append(event | {"pid": self.pid, "at": at})
            self.ready |= event["event"] == "started"


def _cpu_seconds(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return 0


def _peak_mib(pid):
    with suppress(FileNotFoundError, ProcessLookupError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
    return 0


class Deployment:
    """`workers` and `bots` are the same one process when it is embedded."""

    def __init__(self):
        self.redis = self.postgres = None
        self.people = []
        self.interruptions = []
        """When a fault began and ended that may cut requests or posts short."""

    @property
    def embedded(self):
        return self.postgres is None

    @property
    def events(self):
        return sorted(
            (event for each in self.processes for event in each.events), key=lambda event: event["at"]
        )

    @property
    def log(self):
        return "\n".join(f"{each.name}: {line}" for each in self.processes for line in each.lines)

    def store(self):
        urls = {"database_url": self.env.get("DATABASE_URL"), "redis_url": self.env.get("REDIS_URL")}
        return open_store(JobSettings(_env_file=None, footnote_home=self.env["FOOTNOTE_HOME"], **urls))

    async def job_of(self, person):
        async with self.store() as store:
            (job,) = await store.jobs.find(address=person.chat.address)
        return job

    async def console(self, path):
        return (await self.http.get(path)).raise_for_status().content

    async def started(self):
        for process in self.processes:
            await process.started()


@asynccontextmanager
async def deploy(
    *, embedded, workers=1, latency=BRISK, chat_speed=100, webhooks=False, world=None, home=None, **settings
):
    """`world` holds the settings for a model and a web that run elsewhere."""
    async with AsyncExitStack() as stack:
        site, folder, port = Deployment(), stack.enter_context(tempfile.TemporaryDirectory()), free_port()
        url = f"http://127.0.0.1:{port}"
        if world is None:
            site.model = await stack.enter_async_context(Provider(latency))
            site.model.secrets = SECRETS
            site.internet = await stack.enter_async_context(Internet(latency))
            world = site.model.env | site.internet.env
        site.slack, site.telegram = site.platforms = [
            await stack.enter_async_context(standin(chat_speed, url if webhooks else None))
            for standin in (slack.SlackStandIn, telegram.TelegramStandIn)
        ]
        site.env = world | site.slack.env | site.telegram.env
        site.env |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "PORT": str(port),
            "FOOTNOTE_HOST": "127.0.0.1",
            "FOOTNOTE_HOME": str(home or Path(folder, "home")),
            "FOOTNOTE_CONSOLE_TOKEN": CONSOLE_TOKEN,
            "FOOTNOTE_TELEGRAM_USERS": ",".join(map(str, USERS)),
            "FOOTNOTE_DAILY_USD": "100000",
            "FOOTNOTE_DAILY_TOKENS": str(10**11),
            **{name: str(value) for name, value in settings.items()},
        }
        if embedded:
            commands = {"run": "python -m bots.cli run"}
        else:
            site.postgres, site.redis = (
                stack.enter_context(PostgresServer()),
                stack.enter_context(RedisServer()),
            )
            database = site.postgres.new_database().replace("@", f":{DATABASE_PASSWORD}@")
            site.env |= {"DATABASE_URL": database, "REDIS_URL": site.redis.url}
            commands = {name: command for name, command in PROCFILE.items() if name != "worker"}
            commands |= {f"worker.{n + 1}": PROCFILE["worker"] for n in range(workers)}
        site.processes = [Process(name, command, site.env, folder) for name, command in commands.items()]
        for process in site.processes:
            stack.push_async_callback(process.close)
        site.workers = [each for each in site.processes if each.name.startswith(("run", "worker"))]
        site.bots = [each for each in site.processes if each.name in ("run", "slack", "telegram")]
        headers = {"Authorization": f"Bearer {CONSOLE_TOKEN}"}
        site.http = await stack.enter_async_context(
            httpx.AsyncClient(base_url=url, headers=headers, trust_env=False, timeout=60)
        )
        await site.started()
        yield site
