"""Analysis before prose: reason from the claims to the answer, and share them out among sections."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel
from pydantic_core import from_json

from research_core import views
from research_core.artefacts import analysis
from research_core.errors import BadAnswer, OverBudget
from research_core.fitting import clipped
from research_core.job import Job, number_of
from research_core.ledger import Claim, last_written_report
from research_core.passages import PassageIndex
from research_core.prompting import Prompt, prompt
from research_core.together import Ahead
from research_core.writing.draft import Form
from research_core.writing.length import body_words, section_count, words_to_write

CLAIM_TOKENS, ANSWER_TOKENS = 16_000, 1800
TOKENS_TO_VERIFY, TOKENS_TO_OUTLINE, MOST_UNVERIFIED = 450, 9000, 50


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


class Analyst:
    """Asks for the outline, if it can while the last claims are still being verified.

    Should one of them fall, or meet a conflict, the request changes and the early answer goes unused.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.calls = Ahead[Outline | None]()
        self._listeners: dict[Prompt, Callable[[Outline], None]] = {}

    async def start_early(self) -> None:
        """Only where the request is likely to stand, since an unused answer is paid for too."""
        job = self.job
        unverified = sum(claim.borne_out is None for claim in job.ledger.claims.values())
        left = job.budget.tokens_left - TOKENS_TO_VERIFY * unverified - TOKENS_TO_OUTLINE
        words = words_to_write(job, len(reportable(job)), left)
        steps_first = any(step.when == "before_writing" for _, step in job.steps)
        may_be_unchanged = job.state.edition.kind == "refreshed"
        if 0 < unverified <= MOST_UNVERIFIED and words == job.words and not (steps_first or may_be_unchanged):
            job.state.course.outlined_early = True
            request = await _request(job)
            self.calls.once(request, lambda: self._ask(request))

    async def outline(self, on_progress: Callable[[Outline], None]) -> Outline | None:
        """`on_progress` is given the outline so far, each time that another part of the report can begin."""
        await self.job.enter("analysing")
        request = await _request(self.job)
        self._listeners[request] = on_progress
        return await self.calls.once(request, lambda: self._ask(request))

    async def _ask(self, request: Prompt) -> Outline | None:
        closed = 0

        def on_text(text: str) -> None:
            nonlocal closed
            listener = self._listeners.get(request)
            if listener and closed != (closed := text.count('"headings"') + text.count("}")):
                with suppress(ValueError, TypeError, KeyError):
                    so_far = from_json(text, allow_partial=True)
                    so_far["sections"] = [each for each in so_far.get("sections", []) if "form" in each]
                    listener(Outline.model_validate(so_far))

        with suppress(BadAnswer, OverBudget):
            return await self.job.consult(request, Outline, max_tokens=ANSWER_TOKENS, on_text=on_text)
        return None


async def _request(job: Job) -> Prompt:
    previous = await last_written_report(job.ledger.workspace)
    room = await job.room("main", ANSWER_TOKENS) - 1500
    found = clipped(analysis(job), room // 3)
    room = min(CLAIM_TOKENS, room * 2 // 3 if found else room, 6000 + 3 * job.words)
    unlabelled = len(job.state.rounds) if job.state.course.outlined_early else None
    return prompt(
        "outline",
        brief=views.brief(job),
        language=job.state.language,
        guidance=job.guidance("outline"),
        analysis=found,
        notebook=job.state.notebook,
        claims=views.claim_list(reportable(job), job.ledger, room, unlabelled_round=unlabelled),
        previous=previous and [section.heading for section in previous.sections],
        sections=section_count(job),
        words=body_words(job),
    )
