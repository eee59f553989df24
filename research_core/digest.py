"""The evidence digest: the best passages, verbatim, with their sources. It needs no model."""

from research_core import views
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

TOKENS_PER_WORD, MOST_PER_SOURCE = 1.4, 3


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
        title=(question or job.brief.question)[:200],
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
    """No one source crowds out the others."""
    texts = job.ledger.sources
    passages, taken = [], dict.fromkeys(texts, 0)
    most = max(MOST_PER_SOURCE, 12 // len(texts))
    for passage in holdings.best(query, tokens * 4):
        quote = holdings.evidence(passage)[-1].quote
        if quote not in shown and taken[passage.source] < most:
            taken[passage.source] += 1
            passages.append((passage, quote))
    kept = views.fitting(passages, lambda each: each[1], max(tokens, 150))
    shown.update(quote for _, quote in kept)
    return holdings.as_claims(passage for passage, _ in kept)
