"""The evidence digest: the best passages, verbatim, with their sources. It needs no model."""

import math

from research_core.brief import Brief, Limits
from research_core.budget import Budget
from research_core.errors import NothingFound
from research_core.holdings import Holdings
from research_core.job import Job
from research_core.ledger import Claim
from research_core.passages import Passage, split_sentences
from research_core.report.model import Block, Report, Section, Sentence, sentences_of
from research_core.requester import Requester
from research_core.stages.deliver import save
from research_core.tokens import count_words
from research_core.topics import own_topics
from research_core.workspace import Workspace
from research_core.writing.markup import quotation
from research_core.writing.uncited import title_of

TOKENS_PER_WORD, TOKENS_PER_PASSAGE = 1.3, 130


def digest(job: Job, holdings: Holdings, question: str | None = None) -> Report:
    ledger = job.ledger
    tokens = 350 if question else int(TOKENS_PER_WORD * (job.brief.words or job.preset.words))
    # Only the user's own words head a digest: nothing has checked a model's.
    topics = {question: [question]} if question else own_topics(job)
    shown: set[str] = set()
    sections = []
    for topic, queries in topics.items():
        share = tokens // len(topics) // len(queries)
        if claims := [claim for query in queries for claim in _best(holdings, query, share, shown)]:
            heading = job.say("passages") if len(topics) == 1 else topic
            blocks: list[Block] = [block for claim in claims for block in quotation(claim, ledger)]
            sections.append(Section(heading=heading, blocks=blocks))
    if not sections:
        raise NothingFound(job.say("nothing_relevant", count=len(ledger.sources)))
    if not job.model:
        why = "digest_no_model"
    elif job.state.edition.wrap_up:
        why = "digest_unfinished"
    else:
        why = "digest_at_cap" if job.state.edition.capped else "digest_unchecked"
    return Report(
        kind="digest",
        title=title_of(job.brief.question),
        language=job.state.language,
        written=job.state.edition.today,
        notices=[f"{job.say('digest')} {job.say(why)}"],
        sections=sections,
        changes=_from_new_sources(job, sections),
    )


async def digest_so_far(brief: Brief, workspace: Workspace) -> Report:
    """What a stopped or failed job can offer. It is saved as the job's latest report."""
    job = await Job.open(brief, await Budget.open(Limits(), workspace), workspace, Requester())
    if not job.ledger.sources:
        raise NothingFound(job.say("nothing_in_time"))
    holdings = Holdings(job)
    await holdings.load()
    report = digest(job, holdings)
    report.notices = [f"{job.say('digest')} {job.say('digest_unfinished')}"]
    job.state.edition.offered = True
    return await save(job, report)


def _from_new_sources(job: Job, sections: list[Section]) -> list[Sentence]:
    """What a watch can show without a report: passages from pages that are new or changed."""
    edition = job.state.edition
    passages = [each for section in sections for block in section.blocks for each in sentences_of(block)]
    fresh = [
        each for each in passages if edition.kind == "refreshed" and each.numbers[0] > edition.known_sources
    ]
    return [each.model_copy(deep=True) for each in fresh[:3]]


def _best(holdings: Holdings, query: str, tokens: int, shown: set[str]) -> list[Claim]:
    """The best passages of each of the best sources, so that none crowds out the others."""
    names = [name for name, _ in holdings.index.rank(query, holdings.current(), depth=3)]
    wanted = max(1, round(tokens / TOKENS_PER_PASSAGE))
    each = math.ceil(wanted / max(1, len(names)))
    passages: list[Passage] = []
    for name in names:
        found = holdings.best(query, TOKENS_PER_PASSAGE * (each + 1), [name])
        quotes = {holdings.evidence(passage)[-1].quote: passage for passage in found}
        fresh = sorted((quote for quote in quotes if shown.isdisjoint(_marks(name, quote))), key=_is_scrap)
        for quote in fresh[: min(each, wanted - len(passages))]:
            shown.update(_marks(name, quote))
            passages.append(quotes[quote])
        if len(passages) == wanted:
            break
    return sorted(holdings.as_claims(passages), key=lambda claim: _is_scrap(claim.text))


def _marks(source: str, quote: str) -> list[str]:
    """A passage is a repeat if it was shown whole, or overlaps one from the same source."""
    return [quote, *(f"{source} {quote[start:end]}" for start, end in split_sentences(quote))]


def _is_scrap(quote: str) -> bool:
    """Code and fragments say little out of their context, so prose goes first."""
    return quote.startswith("```") or count_words(quote) < 8
