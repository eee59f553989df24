"""Analysis before prose: reason from the claims to the answer, and share them out among sections."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel
from pydantic_core import from_json

from research_core import views
from research_core.artefacts import analysis
from research_core.job import Job, number_of
from research_core.ledger import Claim
from research_core.passages import PassageIndex
from research_core.prompting import prompt
from research_core.report.model import Report
from research_core.writing.draft import Form

CLAIM_TOKENS, ANSWER_TOKENS = 16_000, 1800
WORDS_PER_SECTION, MOST_SECTIONS = 200, 16


class SectionPlan(BaseModel):
    n: int
    point: str = ""
    claims: list[int] = []
    words: int = 200
    form: Form = "prose"


class Outline(BaseModel):
    """In the order in which the writers need it."""

    reasoning: str = ""
    answer: str
    key: list[list[int]] = []
    """For each criterion, the claims that meet it."""
    headings: list[str] = []
    sections: list[SectionPlan] = []
    gaps: list[str] = []
    title: str = ""


def reportable(job: Job) -> list[Claim]:
    """Bare passages are left out, unless they conflict with a claim or an answer cited them."""
    ledger = job.ledger
    return [
        claim
        for claim in ledger.citable()
        if claim.round or claim.rivals or claim.id in job.state.answered_from
        if not job.state.too_late(ledger.sources[claim.evidence[0].source].document.published)
    ]


def claim_index(job: Job) -> PassageIndex:
    """The reportable claims, to be ranked against a question."""
    index = PassageIndex()
    for claim in reportable(job):
        index.add(claim.id, claim.angle, claim.text)
    return index


def numbered(job: Job, numbers: list[int]) -> list[Claim]:
    claims = {number_of(claim.id): claim for claim in reportable(job)}
    return [claims[number] for number in dict.fromkeys(numbers) if number in claims]


def opening_words(job: Job) -> int:
    """For the summary and the key findings."""
    if job.brief.mode == "brief":
        return min(400, job.words)
    return max(min(130, job.words // 2), min(340, job.words // 5))


def body_words(job: Job) -> int:
    return 0 if job.brief.mode == "brief" else max(0, job.words - opening_words(job))


def section_count(job: Job) -> int:
    return min(MOST_SECTIONS, round(body_words(job) / WORDS_PER_SECTION))


async def outline(job: Job, previous: Report | None, on_progress: Callable[[Outline], None]) -> Outline:
    """`on_progress` is given the outline so far, each time that another part of the report can begin."""
    await job.enter("analysing")
    room = await job.room("main", ANSWER_TOKENS) - 1500
    found = views.clipped(analysis(job), room // 3)
    room = min(CLAIM_TOKENS, room * 2 // 3 if found else room, 6000 + 3 * job.words)
    request = prompt(
        "outline",
        brief=views.brief(job),
        language=job.state.language,
        guidance=job.guidance("outline"),
        analysis=found,
        notebook=job.state.notebook,
        claims=views.claim_list(reportable(job), job.ledger, room),
        previous=previous and [section.heading for section in previous.sections],
        sections=section_count(job),
        words=body_words(job),
    )
    closed = 0

    def on_text(text: str) -> None:
        nonlocal closed
        if closed != (closed := text.count('"headings"') + text.count("}")):
            with suppress(ValueError, TypeError, KeyError):
                so_far = from_json(text, allow_partial=True)
                so_far["sections"] = [each for each in so_far.get("sections", []) if "form" in each]
                on_progress(Outline.model_validate(so_far))

    return await job.consult(request, Outline, max_tokens=ANSWER_TOKENS, on_text=on_text)
