import asyncio
from signal import SIGTERM

from tests.faults import audit, scenarios
from tests.faults.deployment import deploy
from tests.faults.orders import orders
from tests.faults.people import Person
from tests.faults.storm import Storm


async def test_footnote_run_loses_nothing_to_a_kill_a_deploy_or_a_failing_service():
    async with deploy(embedded=True, FOOTNOTE_DRAIN_SECONDS=60) as site:
        plan = ["kill_worker", "platform_429", "model_500"]
        figures = await Storm(site, seed=1, outage=0.5).run(6, plan, gap=0.6)
        assert (figures["problems"], figures["reports_in_chat"]) == ([], 6)

        person = Person(site)
        released = await scenarios.held_at(site, person, "outline")
        site.workers[0].send(SIGTERM)
        await asyncio.sleep(0.5)
        released.set()
        await person.report()
        outlines = [call for call in site.model.calls if (call.topic, call.name) == (person.topic, "outline")]
        assert len(outlines) == 1 and (await site.job_of(person)).crashes == 0


async def test_orders_refusals_and_dead_chats_do_no_harm_and_leak_no_secret():
    async with deploy(embedded=True) as site:
        await asyncio.gather(*(orders(site, platform) for platform in site.platforms))
        await scenarios.dead_chats(site)
        await scenarios.refusals(site)
        async with site.store() as store:
            jobs = await store.jobs.find()
        assert audit.misconduct(site) + await audit.leaks(site, jobs) == []
