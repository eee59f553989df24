"""What must hold once the dust has settled. Each check returns its violations, as sentences."""

import io
import zipfile
from collections import defaultdict

from research_core.budget import LimitSettings, limits_for, load_usage
from tests.faults.deployment import SECRETS
from tests.faults.people import PURPOSE, REGION, REPLY

IN_FLIGHT_SECONDS = 3
"""How long before a fault a result may have come in without being on record yet."""


async def jobs_of(site, people):
    """By person: their one job and its usage, and the violations."""
    found, problems, bills = {}, [], site.model.bills()
    caps = {name.lower(): value for name, value in site.env.items() if name.startswith("FOOTNOTE_MAX_")}
    async with site.store() as store:
        for person in people:
            jobs = await store.jobs.find(address=person.chat.address)
            if len(jobs) != 1:
                problems.append(f"{person.topic} started {len(jobs)} jobs")
                continue
            (job,), billed = jobs, bills[person.topic]
            usage = await load_usage(store.workspace(job.id))
            cap = limits_for(job.brief, LimitSettings(_env_file=None, **caps))
            heard = [job.brief.question, *job.brief.scope.split("; "), *job.answers.values()]
            broken = {
                f"is {job.state}: {job.error}": job.state != "succeeded",
                f"heard {heard}": heard != [person.request, PURPOSE, REGION, REPLY],
                f"spent ${usage.usd} of ${cap.usd}": usage.usd > cap.usd,
                f"used {usage.tokens} of {cap.tokens} tokens": usage.tokens > cap.tokens,
                f"was billed {billed} tokens and counted {usage.tokens}": billed > usage.tokens,
                f"shows {job.usage.tokens} tokens and counted {usage.tokens}": job.usage.tokens
                != usage.tokens,
            }
            problems += [f"{person.topic} {what}" for what, holds in broken.items() if holds]
            found[person] = job, usage
    return found, problems


def repeated_calls(site):
    """Requests of the research that were sent again later."""
    same = defaultdict(list)
    for call in site.model.calls:
        if call.name not in ("interview", "route"):
            same[call.digest].append(call)
    return [call for calls in same.values() for call in calls[:-1]]


def unexcused_repeats(site, clock_offset):
    """`clock_offset` turns the chat stand-ins' monotonic time into the time of day."""

    def excused(began, ended):
        return any(began < until and since - IN_FLIGHT_SECONDS < ended for since, until in site.interruptions)

    calls = [call for call in repeated_calls(site) if not excused(call.began, call.ended)]
    return [f"{call.topic} paid twice for a finished {call.name}" for call in calls] + [
        f"{person.topic} was sent this twice: {message.text[:60]!r}"
        for person in site.people
        for message in person.repeated_posts()
        if not excused(message.time + clock_offset, message.time + clock_offset)
    ]


def misconduct(site):
    problems = [exit for process in site.processes for exit in process.unasked_exits]
    for process in site.processes:
        problems += [f"{process.name} wrote {line!r}" for line in process.lines if not line.startswith("{")][
            :3
        ]
    for event in site.events:
        if "exception" in event:
            problems.append(f"{event['event']}: {event['exception'][-1500:]}")
        if event["logger"] in ("jobs.attempt", "jobs.outcomes", "jobs.leases") and "job" not in event:
            problems.append(f"no job id in {event}")
    for platform in site.platforms:
        refused = [
            each for each in platform.rejections if "ratelimited" not in each and "Many" not in each[1]
        ]
        problems += [f"refused: {each}" for each in refused]
        problems += [f"pinged or unfurled: {each}" for each in (*platform.mentions, *platform.unfurls)]
    return problems


async def leaks(site, jobs):
    places = {
        "the log": site.log,
        "a prompt": " ".join(site.model.secrets_seen),
        "the web": " ".join(site.internet.queries + site.internet.paths),
        "chat": repr([(message, message.raw) for each in site.people for message in each.chat.messages]),
    }
    pages = ["/", "/spend", "/watches", "/setup", "/metrics", *(f"/jobs/{job.id}" for job in jobs)]
    places |= {f"the console's {path}": (await site.console(path)).decode() for path in pages}
    for job in jobs:
        with zipfile.ZipFile(io.BytesIO(await site.console(f"/jobs/{job.id}/workspace.zip"))) as export:
            places[f"the export of {job.name}"] = repr([export.read(name) for name in export.namelist()])
    return [
        f"{secret} is in {place}" for place, text in places.items() for secret in SECRETS if secret in text
    ]
