"""Short answers that cite passages directly: to a quick question, and to a follow-up on a report."""

from research_core import views
from research_core.artefacts import analysis
from research_core.digest import digest
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.fitting import clipped
from research_core.holdings import Holdings
from research_core.job import Job
from research_core.ledger import Claim, last_written_report
from research_core.passages import Passage
from research_core.prompting import prompt
from research_core.report.model import Report, Sentence
from research_core.requester import Instruction
from research_core.stages.check import check_parts
from research_core.stages.collect import require_sources, take_materials
from research_core.stages.outline import claim_index
from research_core.state import Angle
from research_core.tokens import count_tokens
from research_core.writing import markup
from research_core.writing.assemble import assemble
from research_core.writing.draft import Draft, Part
from research_core.writing.uncited import title_of

PASSAGE_TOKENS, CLAIM_TOKENS, ANSWER_TOKENS = 2100, 2500, 600
SOURCES = 6


async def quick_answer(job: Job, finder: Finder) -> Report:
    state = job.state
    await job.enter("collecting")
    question = " ".join([state.question, *state.corrections])
    angle = Angle(title=state.question, lookups=finder.general_lookups([question, *job.brief.angles[:1]]))
    state.rounds = [[angle]]
    await take_materials(job, finder)
    await finder.gather(angle.lookups)
    await require_sources(job, finder)
    query = " ".join([question, *job.brief.angles[:1]])
    if report := await _answer(job, finder, question, query, [], ""):
        return report
    if job.model and not state.edition.capped:
        return _no_answer(job, question)
    return digest(job, finder.holdings, query)


async def answer_follow_up(job: Job, finder: Finder, follow_up: Instruction) -> Report:
    """From the ledger, the pages already held and whatever came with the question; nothing is searched."""
    if follow_up.materials:
        await take_materials(job, finder)
    ledger, question = job.ledger, follow_up.text
    last = await last_written_report(ledger.workspace)
    summary = last.summary if last else []
    names = [name for name, _ in claim_index(job).rank(question)[:15]]
    names += [citation.claim for sentence in summary for citation in sentence.citations]
    background = "\n".join([views.purpose(job), *map(markup.marked, summary)])
    if found := analysis(job):
        background += "\n" + clipped(found, min(6000, await job.room("main", ANSWER_TOKENS) // 3))
    claims = [ledger.claims[name] for name in dict.fromkeys(names)]
    if report := await _answer(job, finder, question, question, claims, background):
        return report
    if not job.model and finder.holdings.best(question, PASSAGE_TOKENS):
        return digest(job, finder.holdings, question).model_copy(update={"kind": "answer"})
    return _no_answer(job, question)


def _no_answer(job: Job, question: str) -> Report:
    summary = [Sentence(text=job.say("no_answer_at_cap" if job.state.edition.capped else "no_answer"))]
    today = job.state.edition.today
    return Report(
        kind="answer", title=title_of(question), language=job.state.language, written=today, summary=summary
    )


async def _answer(
    job: Job, finder: Finder, question: str, query: str, claims: list[Claim], background: str
) -> Report | None:
    if not job.model:
        return None
    ledger = job.ledger
    passages = finder.holdings.as_claims(_passages(finder.holdings, query))
    await job.commit(*passages)
    await job.enter("writing")
    room = await job.room("main", ANSWER_TOKENS) * 2 // 3 - 700
    known = views.quoted_claims(claims, ledger, min(CLAIM_TOKENS, room // 2))
    shown = f"{known}\n{views.quoted_claims(passages, ledger, room - count_tokens(known))}".strip()
    today = job.state.edition.today
    request = prompt("answer", question=question, background=background, claims=shown, today=today)
    try:
        text = await job.compose(request, max_tokens=ANSWER_TOKENS)
    except (BadAnswer, OverBudget) as error:
        job.state.edition.capped = isinstance(error, OverBudget)
        return None
    part = Part("answer", question, claims + passages, markup.parse(text, ledger))
    draft = Draft(title_of(question), [part])
    await job.enter("checking")
    await check_parts(job, draft, [part])
    if not any(sentence.citations for sentence in draft.sentences()):
        return None
    job.state.answered_from += [each.claim for sentence in draft.sentences() for each in sentence.citations]
    report = assemble(job, draft)
    return report.model_copy(update={"kind": "answer", "method": report.method if draft.removed else []})


def _passages(holdings: Holdings, query: str) -> list[Passage]:
    """A share for each of the best sources: the page that says the words most often may not define them."""
    names = [name for name, _ in holdings.index.rank(query, holdings.current())[:SOURCES]]
    return [each for name in names for each in holdings.best(query, PASSAGE_TOKENS // len(names), [name])]
