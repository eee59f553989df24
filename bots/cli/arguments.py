"""Every command and option. `handler` names the function that runs it, as `module:function`."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

# Spelled out, because importing the models that define them would triple the time of `--help`.
PRESETS = ("quick", "standard", "deep")
FORMATS = ("md", "html", "pdf", "docx", "pptx")
STATES = ("queued", "running", "waiting_on_user", "paused", "succeeded", "failed", "cancelled")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.\n")


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("footnote", version("footnote-bot"))
        parser.exit()


def number(kind: type[int] | type[float], least: float, most: float = 1e9) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        what = "whole number" if kind is int else "number"
        raise argparse.ArgumentTypeError(f"{text!r} is not a {what} from {least:,g} to {most:,.0f}")

    return parse


def build_parser() -> Parser:
    parser = Parser(
        prog="footnote",
        description="Deep research in which every citation is checked. "
        "With no command, talk to Footnote in this terminal.",
        epilog="Settings come from the environment and from .env; `footnote init` writes that file.",
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    parser.set_defaults(handler="services:converse", service=False)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    ask = _command(commands, "ask", "ask:ask", "research one question and print the report")
    ask.add_argument("question", metavar="QUESTION", help="in quotes, or - to read it from standard input")
    ask.add_argument("--preset", choices=PRESETS, default="standard", help="how deep (default: standard)")
    ask.add_argument(
        "--mode", choices=("brief", "report"), default="report", help="brief stops after the key findings"
    )
    ask.add_argument("--words", type=number(int, 50, 20_000), metavar="N", help="the length to aim for")
    ask.add_argument(
        "--docs", type=Path, action="append", default=[], metavar="PATH", help="a folder or file to research"
    )
    ask.add_argument("--playbook", action="append", default=[], metavar="NAME", help="a method to follow")
    ask.add_argument("--max-tokens", type=number(int, 1), metavar="N", help="the cap on model tokens")
    ask.add_argument("--max-usd", type=number(float, 0.0001), metavar="X", help="the cap on money")
    ask.add_argument("--format", choices=FORMATS, default="md", help="the report's format (default: md)")
    ask.add_argument("--out", type=Path, metavar="DIR", help="export the workspace, with report.FORMAT")

    read = _command(commands, "read", "read:read", "show files or pages as research sees them")
    read.add_argument("inputs", nargs="+", metavar="FILE_OR_URL")
    read.add_argument("--json", action="store_true", help="one line per input: title and text, or error")

    check = _command(commands, "check", "check:check", "audit an exported workspace, offline")
    check.add_argument("folder", type=Path, metavar="DIR")

    _add_jobs(commands.add_parser("jobs", help="list, show, cancel, retry, export or delete jobs"))
    _command(commands, "init", "init:init", "set up step by step, and write .env")
    _command(commands, "doctor", "doctor:doctor", "try each configured service and say how to mend it")
    _command(commands, "mcp", "tool:serve", "offer research as an MCP tool, on standard input and output")

    run = _service(commands, "run", "run every configured bot, a worker and the console")
    for platform in ("slack", "telegram"):
        bot = _service(commands, platform, f"run the {platform.title()} bot alone (a Procfile process)")
        bot.add_argument("--optional", action="store_true", help="idle, not fail, when it has no token")
    _service(commands, "worker", "run jobs (a Procfile process)")
    web = _service(commands, "web", "serve the console and the webhooks (a Procfile process)")
    for server in (run, web):
        server.add_argument("--host", help="the address to listen on (default: FOOTNOTE_HOST, or loopback)")
    return parser


def _add_jobs(jobs: Parser) -> None:
    jobs.set_defaults(handler="manage:list_jobs", state=None, search="", limit=20, json=False)
    actions = jobs.add_subparsers(title="actions", metavar="ACTION")
    listing = _command(actions, "list", "manage:list_jobs", "list jobs, newest first")
    listing.add_argument("--state", choices=STATES, help="only jobs in this state")
    listing.add_argument("--search", default="", metavar="TEXT", help="only jobs that mention this")
    listing.add_argument("--limit", type=number(int, 1), default=20, metavar="N", help="default: 20")
    listing.add_argument("--json", action="store_true", help="one line per job")
    one_job = {
        name: _command(actions, name, f"manage:{name}", summary)
        for name, summary in {
            "show": "show a job's brief, state, spend and reports",
            "cancel": "stop a job, keeping what it has found",
            "retry": "resume a failed or cancelled job",
            "export": "write a job's workspace to a folder",
            "delete": "delete a job and all its data",
        }.items()
    }
    for action in one_job.values():
        action.add_argument("job", metavar="JOB", help="its name or id")
    one_job["export"].add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: ./JOB")
    one_job["export"].add_argument("--out", type=Path, metavar="DIR", help="the same as DIR")
    one_job["export"].add_argument("--format", choices=FORMATS, help="default: the job's own")
    one_job["delete"].add_argument("--yes", action="store_true", help="do not ask first on a terminal")


def _command(commands: "argparse._SubParsersAction[Parser]", name: str, handler: str, summary: str) -> Parser:
    command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    command.set_defaults(handler=handler)
    return command


def _service(commands: "argparse._SubParsersAction[Parser]", name: str, summary: str) -> Parser:
    command = _command(commands, name, f"services:{name}", summary)
    command.set_defaults(service=True)
    return command
