"""The research method, top to bottom. Each stage looks at the workspace and does what is missing."""

from contextlib import suppress

from research_core.brief import Brief
from research_core.budget import Budget, limits_for
from research_core.digest import digest
from research_core.errors import Outage
from research_core.finder import Finder
from research_core.job import Job, Steered
from research_core.ledger import load_reports
from research_core.model.client import Model
from research_core.report.model import Report
from research_core.requester import Requester
from research_core.stages.answer import answer_follow_up, quick_answer
from research_core.stages.calculate import calculate
from research_core.stages.collect import collect_round, require_sources, take_materials
from research_core.stages.deliver import deliver
from research_core.stages.outline import Analyst
from research_core.stages.plan import plan, require_playbooks
from research_core.stages.reason import reason_without_sources
from research_core.stages.reflect import may_go_on, reflect
from research_core.stages.steer import hear_decision, take_instructions
from research_core.stages.steps import run_steps
from research_core.stages.translate import translate
from research_core.stages.verify import verify_claims
from research_core.stages.watch import unchanged
from research_core.stages.write import GapsRemain, write_report
from research_core.together import together
from research_core.toolkit import Toolkit, open_toolkit
from research_core.topics import own_topics
from research_core.workspace import MemoryWorkspace, Workspace


async def research(
    brief: Brief | str,
    toolkit: Toolkit | None = None,
    *,
    workspace: Workspace | None = None,
    requester: Requester | None = None,
) -> Report:
    """Research the brief and return the checked report, going on from whatever the workspace holds."""
    if toolkit is None:
        async with open_toolkit() as toolkit:
            return await research(brief, toolkit, workspace=workspace, requester=requester)
    brief = Brief(question=brief) if isinstance(brief, str) else brief
    workspace = workspace or MemoryWorkspace()
    budget = await Budget.open(limits_for(brief, toolkit.limits), workspace)
    job = await Job.open(brief, budget, workspace, requester or Requester())
    job.model = Model(toolkit.model, budget) if toolkit.model else None
    job.playbooks = toolkit.playbooks
    require_playbooks(job)
    finder = Finder(job, toolkit)
    try:
        await finder.holdings.load()
        async with finder.choices:
            while True:
                with suppress(Steered, GapsRemain):
                    return await _next_report(job, finder)
    except Outage:
        await budget.save()  # the time spent waiting for the service counts
        raise
    finally:
        await finder.close()


async def _next_report(job: Job, finder: Finder) -> Report:
    if follow_up := await take_instructions(job):
        return await deliver(job, await answer_follow_up(job, finder, follow_up), answers=follow_up)
    if job.state.edition.delivered:
        return (await load_reports(job.ledger.workspace))[-1].model_copy(update={"heard": job.state.heard})
    job.state.edition.offered = False
    if not (finder.sources or job.state.materials or job.ledger.sources):
        return await deliver(job, await reason_without_sources(job))
    if job.brief.mode == "answer" and job.state.edition.kind == "first":
        return await deliver(job, await quick_answer(job, finder))

    await hear_decision(job)
    analyst = Analyst(job)
    async with analyst.calls:
        await _gather_evidence(job, finder, analyst)
        report = await unchanged(job) or await write_report(job, finder, analyst)
    return await deliver(job, report or await _digest(job, finder))


async def _gather_evidence(job: Job, finder: Finder, analyst: Analyst) -> None:
    course = job.state.course
    if course.collected:
        return
    with job.budget.keeping(job.kept):
        if not course.planned:
            await plan(job, finder)
            await take_materials(job, finder)
            await run_steps(job, finder, "before_collection")
            course.planned = True
        await together([_rounds(job, finder, analyst), translate(job)])
        await run_steps(job, finder, "before_writing")
    course.collected = True
    await job.commit()


async def _rounds(job: Job, finder: Finder, analyst: Analyst) -> None:
    async def think() -> bool:
        calculated = await calculate(job, finder)
        if may_go_on(job):
            await reflect(job, finder)
        elif job.model and not calculated:
            with job.budget.keeping(0):
                await analyst.start_early()
        return calculated

    while True:
        await collect_round(job, finder)
        await require_sources(job, finder)
        _, calculated = await together([verify_claims(job, finder), think()])
        if calculated:
            await verify_claims(job, finder)
        if not job.state.course.pending:
            return


async def _digest(job: Job, finder: Finder) -> Report:
    # A model that wrote nothing usable may have searched no better.
    if job.model and not job.state.edition.wrap_up:
        queries = [query for queries in own_topics(job).values() for query in queries]
        await finder.gather(finder.general_lookups(queries))
    return digest(job, finder.holdings)
