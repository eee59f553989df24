"""`footnote init`: a guided set-up that writes `.env`, each answer as it is given."""

import re
import sys
from argparse import Namespace
from getpass import getpass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from dotenv import set_key, unset_key

from bots.cli.logs import SECRET_NAME, read_env_file
from bots.output import writing_to

ENV_FILE = Path(".env")
CLEAR = "-"


class Shape(NamedTuple):
    pattern: str
    description: str


WORD = Shape(r"[!-~]+", "one word in Latin letters, digits and punctuation")
URL = Shape(r"https?://\S+", "an address that starts with http:// or https://")
AMOUNT = Shape(r"(?=.*[1-9])\d*\.?\d+", "an amount above zero, such as 2.50")
BOT_TOKEN = Shape(r"xoxb-\S+", "a token that starts with xoxb-")
APP_TOKEN = Shape(r"xapp-\S+", "a token that starts with xapp-")
TELEGRAM_TOKEN = Shape(r"\d+:[\w-]+", "a token such as 123456:ABC-def")
NUMBERS = Shape(r"\d+( *, *\d+)*", "numeric ids, separated by commas")
USERS = Shape(r"[\w:]+( *, *[\w:]+)*", "user ids, separated by commas")
PROVIDERS = {
    "brave": "BRAVE_API_KEY",
    "tavily": "TAVILY_API_KEY",
    "exa": "EXA_API_KEY",
    "serper": "SERPER_API_KEY",
    "searxng": "SEARXNG_URL",
}


def init(_: Namespace) -> int:
    with writing_to(ENV_FILE):
        ENV_FILE.touch(0o600)
        ENV_FILE.chmod(0o600)
    print(f"Enter keeps what is there, or skips the step; {CLEAR} clears a value.")
    try:
        for step in (_model, _search, _slack, _telegram, _admins, _cap):
            step()
    except EOFError:
        print()
    print(f"\nSaved in {ENV_FILE.resolve()}, which only you can read.")
    print(
        "Next: `footnote doctor` tries each service, `footnote` talks here, `footnote run` starts the bots."
    )
    return 0


def _model() -> None:
    print("\n1. Model. An OpenAI key is enough, and so is the address of any compatible server, such as")
    print("   http://localhost:11434/v1 for Ollama. With neither, jobs deliver verbatim evidence.")
    key = _setting("OPENAI_API_KEY", "API key", WORD)
    if _setting("OPENAI_BASE_URL", "Server address, unless it is OpenAI", URL) or key:
        _setting("FOOTNOTE_MODEL", "Model name, unless the default will do", WORD)


def _search() -> None:
    print("\n2. Search. It works with no key, and better with a provider of your own.")
    names = ", ".join(PROVIDERS)
    if provider := _answer(
        f"Provider to set up ({names})", Shape("(?i)" + "|".join(PROVIDERS), f"one of {names}")
    ):
        name = PROVIDERS[provider.lower()]
        _setting(name, *(("Its address", URL) if name.endswith("URL") else ("Its API key", WORD)))


def _slack() -> None:
    print("\n3. Slack.")
    if not _answer("Set up Slack? [y/N]", Shape("(?i)y|yes|n|no", "y or n")).lower().startswith("y"):
        return
    print("\nAt https://api.slack.com/apps choose Create New App, From a manifest, and paste this:\n")
    print((files("bots.slack") / "manifest.yaml").read_text(encoding="utf-8"))
    print("Install the app to your workspace. Then, under Basic Information, generate an app-level")
    print("token with the scope connections:write.")
    _setting("SLACK_BOT_TOKEN", "Bot token, from OAuth & Permissions", BOT_TOKEN)
    _setting("SLACK_APP_TOKEN", "App-level token", APP_TOKEN)


def _telegram() -> None:
    print("\n4. Telegram. Send /newbot to @BotFather, which answers with a token.")
    if _setting("TELEGRAM_BOT_TOKEN", "Bot token", TELEGRAM_TOKEN):
        _setting("FOOTNOTE_TELEGRAM_USERS", "Allowed user ids, unless you will pair by code", NUMBERS)


def _admins() -> None:
    print("\n5. Admins may stop or delete anyone's job. Whoever first sends the pairing code is one.")
    _setting("FOOTNOTE_ADMINS", "Their Slack or Telegram user ids", USERS)


def _cap() -> None:
    print("\n6. Spend. A job that reaches its cap still delivers what it has.")
    _setting("FOOTNOTE_MAX_USD", "The most that one job may cost, in US dollars", AMOUNT)


def _setting(name: str, question: str, shape: Shape) -> str:
    """Ask for one setting, save the answer, and return the value now in force."""
    current = read_env_file().get(name) or ""
    secret = bool(SECRET_NAME.search(name))
    hint = f" [{'set' if secret or '@' in current else current}]" if current else ""
    answer = _answer(question + hint, shape._replace(pattern=f"{CLEAR}|{shape.pattern}"), secret=secret)
    with writing_to(ENV_FILE):
        if answer == CLEAR:
            unset_key(ENV_FILE.resolve(), name, encoding="utf-8")
            return ""
        if answer:
            # Docker's --env-file takes quotes literally, so they are added only where needed.
            plain = re.fullmatch(r"[\w.,:/@+=-]+", answer)
            set_key(
                ENV_FILE.resolve(), name, answer, quote_mode="never" if plain else "always", encoding="utf-8"
            )
    return answer or current


def _answer(question: str, shape: Shape, *, secret: bool = False) -> str:
    read = getpass if secret and sys.stdin.isatty() else input
    while (answer := read(f"   {question}: ").strip()) and not re.fullmatch(shape.pattern, answer):
        print(f"   That should be {shape.description}.")
    return answer
