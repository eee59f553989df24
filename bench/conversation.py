"""How soon the bot reacts, goes on after a reply, and stops, under the platforms' real rate limits.

python -m bench.conversation [ROUNDS]
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import chdir

import pytest

from tests.conversation.rig import REQUEST, WHICH, rigged
from tests.standins.chat import until


async def one_round(rig, times):
    chat = rig.service.chat(private=True)
    seen, start = len(chat.seen_at), time.monotonic()
    await chat.say(f"/research {REQUEST}" if rig.name == "telegram" else f"Next: {REQUEST}")
    await until(lambda: len(chat.seen_at) > seen)
    times["reaction"].append(chat.seen_at[seen] - start)

    await chat.tap("Go", on=await chat.wait_for(lambda message: "Go" in message.buttons))
    asked = await chat.wait_for(WHICH.text)
    start = time.monotonic()
    await chat.say("Whichever suits a flat", reply_to=asked)
    await until(lambda: rig.research.running)
    times["reply_to_moving"].append(time.monotonic() - start)

    start = time.monotonic()
    await chat.say("stop")
    await until(lambda: not rig.research.running)
    times["stop"].append(time.monotonic() - start)
    await chat.wait_for("Stopped.")


async def measure(name, rounds):
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as home, chdir(home), pytest.MonkeyPatch.context() as patch:
        for setting in [key for key in os.environ if key.startswith(("FOOTNOTE_", "OPENAI_"))]:
            patch.delenv(setting)
        for setting in ("DATABASE_URL", "REDIS_URL"):
            patch.delenv(setting, raising=False)
        async with rigged(name, patch) as rig:
            rig.research.question, rig.interviewer.routes = WHICH, {"Next:": "new"}
            await rig.start(speed=1, FOOTNOTE_HOME=home)
            for _ in range(rounds):
                await one_round(rig, times)
    return {
        what: {"median_ms": round(statistics.median(each) * 1000), "max_ms": round(max(each) * 1000)}
        for what, each in times.items()
    }


async def main(rounds):
    print(
        json.dumps({"rounds": rounds} | {name: await measure(name, rounds) for name in ("slack", "telegram")})
    )


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 10))
