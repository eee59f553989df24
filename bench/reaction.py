"""How soon the whole product reacts to a message, and moves after a reply, under the platforms' real limits.

    python -m bench.reaction [--rounds 10]

`reaction` runs from a mention to the eyes or the typing sign. `moving` runs from a plain reply to the job's
question to the research's next request, and includes a model call that sorts the reply if one is made.
"""

import argparse
import asyncio
import json
import sys
import time
from collections import defaultdict

from bench.load import spread
from tests.faults.deployment import deploy, until
from tests.faults.people import REPLY, Person
from tests.faults.world import JOB_QUESTION, TESTBED

TARGET_MS = {"reaction": 300, "moving": 1000}


async def one_round(site, person, times):
    chat = person.chat
    await person.order()
    times["reaction"].append(chat.seen_at[0] - chat.history[0].time)

    asked = await person.hears(JOB_QUESTION)
    await asyncio.sleep(1)
    replied = time.time()
    await chat.say(REPLY, reply_to=asked)

    def research_calls():
        own = (call for call in site.model.calls if call.topic == person.topic and call.name != "route")
        return [call for call in own if call.began > replied]

    times["moving"].append((await until(research_calls))[0].began - replied)


async def measure(rounds, **shape):
    async with deploy(latency=TESTBED, chat_speed=1, **shape) as site:

        async def on(platform):
            times = defaultdict(list)
            async with asyncio.TaskGroup() as group:
                for _ in range(rounds):
                    group.create_task(one_round(site, Person(site, platform), times))
                    await asyncio.sleep(3.1)  # Slack allows only so many reactions a minute.
            return {name: spread(seconds) for name, seconds in times.items()}

        return dict(zip(("slack", "telegram"), await asyncio.gather(*map(on, site.platforms)), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    shapes = {
        "embedded": {"embedded": True},
        "procfile": {"embedded": False},
        "procfile_webhooks": {"embedded": False, "webhooks": True},
    }
    figures = {name: asyncio.run(measure(rounds, **shape)) for name, shape in shapes.items()}
    print(json.dumps(figures))
    times = [each for shape in figures.values() for each in shape.values()]
    sys.exit(any(each[name]["max_ms"] > most for each in times for name, most in TARGET_MS.items()))


if __name__ == "__main__":
    main()
