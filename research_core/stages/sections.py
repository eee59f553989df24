"""Writing the parts of a report. Each starts as soon as the outline, still streaming in, has described it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

from research_core import views
from research_core.errors import BadAnswer, OverBudget
from research_core.job import Job
from research_core.ledger import Claim
from research_core.prompting import Prompt, prompt
from research_core.report.model import Bullets, Paragraph, Report, Sentence
from research_core.stages.outline import Outline, numbered, reportable
from research_core.stages.watch import changed_claims
from research_core.together import Ahead
from research_core.writing import markup
from research_core.writing.draft import Part
from research_core.writing.length import body_words, opening_words, section_count
from research_core.writing.uncited import harmless

KEPT_FOR_CHECKING = 0.35
"""Of the share that was kept for writing."""
MOST_ANSWER_TOKENS, INSTRUCTION_TOKENS = 1500, 1300


@dataclass
class Assignment:
    part: Part
    task: str
    words: int
    point: str = ""


class Writers:
    def __init__(self, job: Job, previous: Report | None, room: int) -> None:
        self.job, self.previous, self.room = job, previous, room
        self.calls = Ahead[str]()

    def start_early(self, plan: Outline) -> None:
        for assignment in self.assign(plan):
            if assignment.task != "disagreements":  # which are known only once every section is
                self._text(plan, assignment)

    async def write(self, plan: Outline, assignment: Assignment) -> None:
        part = assignment.part
        part.blocks = markup.parse(await self._text(plan, assignment), self.job.ledger)
        if part.place != "body":
            items = [item for block in part.blocks if isinstance(block, Bullets) for item in block.items]
            prose = [block for block in part.blocks if isinstance(block, Paragraph)]
            part.blocks = [*prose, Bullets(items=[[_joined(item)] for item in items[:8] if item])]

    def assign(self, plan: Outline) -> list[Assignment]:
        job = self.job
        in_turns = [number for numbers in zip_longest(*plan.key) for number in numbers]
        key = numbered(job, in_turns)[:14] or views.by_importance(reportable(job))[:10]
        body = self._body(plan)
        return [
            Assignment(Part("opening", job.say("opening"), key), "opening", opening_words(job)),
            *self._changes(),
            *body,
            *self._disagreements(key + [claim for each in body for claim in each.part.claims]),
        ]

    def _body(self, plan: Outline) -> list[Assignment]:
        job, count = self.job, section_count(self.job)
        headings = dict(enumerate(plan.headings[: count and count + 1], 1))
        assignments = []
        for section in sorted(plan.sections, key=lambda section: section.n):
            # A budget is cut to fit and never raised: padding is worse than a short report.
            words = max(40, min(section.words, int(1.2 * body_words(job) / max(1, len(plan.headings)))))
            claims = numbered(job, section.claims)[: 8 + words // 12]
            if (heading := headings.pop(section.n, None)) is not None and claims:
                title = harmless(job, heading) or harmless(job, claims[0].angle) or job.say("details")
                part = Part("body", title, claims, form=section.form)
                assignments.append(Assignment(part, section.form, words, section.point))
        return assignments

    def _changes(self) -> list[Assignment]:
        job = self.job
        if not (self.previous and (changed := changed_claims(job))):
            return []
        changed = sorted(views.by_importance(changed), key=job.ledger.is_outdated)
        shown = self._with_rivals(changed[:12] + changed[12:][-6:])
        return [Assignment(Part("changes", job.say("changes"), shown), "changes", 90)]

    def _disagreements(self, used: list[Claim]) -> list[Assignment]:
        """Code adds this section, so that no outline can hide a conflict."""
        names = {claim.id for claim in used}
        claims = reportable(self.job)
        disputed = [c for c in claims if c.rivals and (c.id in names or c.importance == "central")][:5]
        part = Part("body", self.job.say("disagreements"), self._with_rivals(disputed))
        return [Assignment(part, "disagreements", 45 * len(disputed))] if disputed else []

    def _with_rivals(self, claims: list[Claim]) -> list[Claim]:
        both = (each for claim in claims for each in (claim, *self.job.ledger.rivals(claim)))
        return list({claim.id: claim for claim in both}.values())

    def _text(self, plan: Outline, assignment: Assignment) -> asyncio.Task[str]:
        job = self.job
        request = prompt(
            "write",
            brief=views.brief(job),
            language=job.state.language,
            style=job.brief.style,
            example_tag=job.say("example"),
            guidance=job.guidance("write"),
            outline=plan,
            assignment=assignment,
            previous=self.previous and [each.text for each in self.previous.sentences()][:25],
            claims=views.quoted_claims(assignment.part.claims, job.ledger, self.room - INSTRUCTION_TOKENS),
        )
        return self.calls.once(request, lambda: self._compose(request, assignment.words))

    async def _compose(self, request: Prompt, words: int) -> str:
        with self.job.budget.keeping(self.job.kept * KEPT_FOR_CHECKING), suppress(BadAnswer, OverBudget):
            return await self.job.compose(request, max_tokens=300 + 4 * words)
        return ""


def _joined(sentences: list[Sentence]) -> Sentence:
    citations = {citation.claim: citation for sentence in sentences for citation in sentence.citations}
    return Sentence(text=" ".join(each.text for each in sentences), citations=list(citations.values()))
