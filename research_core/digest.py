"""The evidence digest: the best passages, verbatim, with their sources. It needs no model."""

from research_core.brief import Brief, Limits
from research_core.budget import Budget
from research_core.errors import NothingFound
from research_core.holdings import Holdings
from research_core.job import Job
from research_core.ledger import Claim
from research_core.report.model import Report, Section
from research_core.requester import Requester
from research_core.stages.deliver import save
from research_core.workspace import Workspace
from research_core.writing.markup import quotation
from research_core.writing.uncited import title_of

TOKENS_PER_WORD, TOKENS_PER_SOURCE = 1.6, 250


def digest(job: Job, holdings: Holdings, question: str | None = None) -> Report:
    ledger = job.ledger
    tokens = 350 if question else int(TOKENS_PER_WORD * (job.brief.words or job.preset.words))
    # Only the user's own words head a digest: nothing has checked a model's.
    topics = [question] if question else job.brief.angles or [job.brief.question]
    shown: set[str] = set()
    sections = []
    for topic in topics:
        query = topic if question or topic == job.brief.question else f"{topic} {topic} {job.brief.question}"
        claims = _best(job, holdings, query, tokens // len(topics), shown)
        if claims:
            heading = job.say("passages") if len(topics) == 1 else topic
            sections.append(Section(heading=heading, blocks=[quotation(claim, ledger) for claim in claims]))
    if not sections:
        raise NothingFound(job.say("nothing_relevant", count=len(ledger.sources)))
    if not job.model:
        why = "digest_no_model"
    else:
        why = "digest_at_cap" if job.state.edition.capped else "digest_unchecked"
    return Report(
        kind="digest",
        title=title_of(question or job.brief.question),
        language=job.state.language,
        written=job.state.edition.today,
        notices=[job.say("digest"), job.say(why)],
        sections=sections,
    )


async def digest_so_far(brief: Brief, workspace: Workspace) -> Report:
    """What a stopped or failed job can offer. It is saved as the job's latest report."""
    job = await Job.open(brief, await Budget.open(Limits(), workspace), workspace, Requester())
    if not job.ledger.sources:
        raise NothingFound(job.say("nothing_in_time"))
    holdings = Holdings(job)
    await holdings.load()
    report = digest(job, holdings)
    report.notices = [job.say("digest"), job.say("digest_unfinished")]
    return await save(job, report)


def _best(job: Job, holdings: Holdings, query: str, tokens: int, shown: set[str]) -> list[Claim]:
    """A share for each of the best sources, so that none crowds out the others."""
    names = [name for name, _ in holdings.index.rank(query, holdings.current())]
    names = names[: max(2, tokens // TOKENS_PER_SOURCE)]
    passages = []
    for name in names:
        for passage in holdings.best(query, max(TOKENS_PER_SOURCE, tokens // len(names)), [name]):
            if (quote := holdings.evidence(passage)[-1].quote) not in shown:
                shown.add(quote)
                passages.append(passage)
    return holdings.as_claims(passages)
