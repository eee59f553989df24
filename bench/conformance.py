"""Check adapters' requests and stand-ins' events against the specs: `python -m bench.conformance FOLDER`.

Telegram's schema covers both directions. For Slack the folder has event samples and rate tiers; blocks
are checked with slack-sdk's own models.
"""

import asyncio
import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from aiohttp.web import FileField
from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

from bots.chat.rates import Rate
from bots.slack import api
from jobs.messages import Button, Post
from tests.adapters.rig import running
from tests.standins.slack import PER_MINUTE

TIERS = {"Tier1": 1, "Tier2": 20, "Tier3": 50, "Tier4": 100}
SCALARS = {"String": str, "Integer": int, "Float": float, "Boolean": bool, "InputFile": FileField}
POST = Post(
    text="# Title\n\n*a* ~~b~~ `c` [1](https://example.org)\n\n> quote\n\n```\ncode\n```",
    buttons=[Button(label="Go", action="go", primary=True)],
)


async def exercise(name: str, webhook: bool) -> tuple[list, list]:
    """Use every ability of an adapter; return the requests it made and the events it was sent."""
    async with running(name, webhook=webhook) as rig:
        platform = rig.platform
        for chat in (rig.service.chat(), rig.service.chat(private=True)):
            first = await chat.say("Context")
            await chat.edit(first, "More context", mention=True)
            await chat.say("Read this", mention=True, reply_to=first, file=("a.txt", b"a"))
            message = next(heard for heard in await rig.heard() if heard.attachments)
            await platform.show_seen(message)
            await platform.earlier_messages(message)
            await platform.has_outsiders(chat.address)
            await platform.download(message.attachments[0])
            await platform.send(chat.address, Post(text="Where?", expects_reply=True))
            sent = await platform.send(chat.address, POST)
            await chat.tap("Go")
            await platform.edit(chat.address, sent, POST.model_copy(update={"text": "Done"}))
            await platform.upload(chat.address, "report.md", b"report")
            await rig.heard()
        return rig.service.requests, rig.service.delivered


def load(path: Path) -> dict:
    return json.loads(gzip.decompress(path.read_bytes()))


def field_problems(values: dict, entry: dict, types: dict, where: str) -> Iterator[str]:
    fields = {field["name"]: field for field in entry.get("fields", [])}
    for name, field in fields.items():
        if field["required"] and name not in values:
            yield f"{where} lacks {name}"
    for name, value in values.items():
        if name not in fields:
            yield f"{where} has no field {name}"
        else:
            tries = [list(type_problems(value, t, types, f"{where}.{name}")) for t in fields[name]["types"]]
            yield from min(tries, key=len)


def type_problems(value: object, kind: str, types: dict, where: str) -> Iterator[str]:
    if not isinstance(value, SCALARS.get(kind, list if kind.startswith("Array of ") else dict)):
        yield f"{where} is not {kind}"
    elif isinstance(value, list):
        for item in value:
            yield from type_problems(item, kind.removeprefix("Array of "), types, where)
    elif isinstance(value, dict):
        options = types[kind].get("subtypes", [kind])
        yield from min((list(field_problems(value, types[t], types, where)) for t in options), key=len)


def telegram_problems(specs: Path, requests: list, updates: list) -> Iterator[str]:
    spec = load(specs / "telegram-bot-api.json.gz")
    for method, args in requests:
        entry = spec["methods"][method]
        literal = {f["name"] for f in entry.get("fields", []) if "String" in f["types"]}
        values = {name: value if name in literal else json.loads(value) for name, value in args.items()}
        yield from field_problems(values, entry, spec["types"], method)
    for update in updates:
        yield from type_problems(update, "Update", spec["types"], "Update")


def sample_problems(value: object, sample: object, where: str) -> Iterator[str]:
    if type(value) is not type(sample):
        yield f"{where} is not {type(sample).__name__}"
    elif isinstance(value, dict):
        for name, item in value.items():
            if name in sample:
                yield from sample_problems(item, sample[name], f"{where}.{name}")
            else:
                yield f"{where} has no field {name}"
    elif isinstance(value, list) and sample:
        for item in value:
            yield from sample_problems(item, sample[0], where)


def sample_name(payload: dict) -> str:
    event = payload.get("event", payload)
    names = {
        "block_actions": "BlockAction",
        "app_mention": "AppMention",
        "file_share": "MessageFileShare",
        "message_changed": "MessageChanged",
    }
    return names.get(event.get("subtype", event["type"]), "Message")


def slack_problems(specs: Path, requests: list, payloads: list) -> Iterator[str]:
    tiers = json.loads((specs / "slack/rate_limit_tiers.json").read_text())
    for method, args in requests:
        if method not in tiers:
            yield f"there is no method {method}"
        for block in args.get("blocks", []):
            try:
                if Block.parse(block).to_dict() != block:
                    yield f"slack-sdk reads a {block['type']} block differently"
            except SlackObjectFormationError as error:
                yield f"{method}: {error}"
    for rate in vars(api).values():
        if isinstance(rate, Rate) and rate.per_minute > TIERS.get(tiers[rate.name], rate.per_minute):
            yield f"the adapter calls {rate.name} faster than its tier"
    for method, limit in PER_MINUTE.items():
        if limit != TIERS[tiers[method]]:
            yield f"the stand-in has the wrong limit for {method}"
    for payload in payloads:
        name = sample_name(payload)
        yield from sample_problems(payload, load(specs / f"slack/{name}Payload.json.gz"), name)


def main() -> int:
    results = {}
    for name, check in (("slack", slack_problems), ("telegram", telegram_problems)):
        runs = [asyncio.run(exercise(name, webhook)) for webhook in (False, True)]
        requests, events = runs[0][0] + runs[1][0], runs[0][1] + runs[1][1]
        results[name] = {
            "methods": len({method for method, _ in requests}),
            "requests": len(requests),
            "events": len(events),
            "problems": sorted(set(check(Path(sys.argv[1]), requests, events))),
        }
    print(json.dumps(results))
    return int(any(result["problems"] for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
