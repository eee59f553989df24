"""For a deployment with no sources at all: reasoning in self-critical passes, with no citations."""

from contextlib import suppress

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, FootnoteError, OverBudget
from research_core.job import Job
from research_core.prompting import prompt
from research_core.report.model import Paragraph, Report, Section, Sentence
from research_core.stages.review import ANSWER_TOKENS, Review
from research_core.stages.translate import translate
from research_core.writing.markup import plain
from research_core.writing.uncited import title_of

MOST_WORDS = 1500


class Chapter(BaseModel):
    heading: str
    paragraphs: list[str]


class Essay(BaseModel):
    sections: list[Chapter] = []
    summary: str
    to_verify: list[str] = []
    title: str = ""


async def reason_without_sources(job: Job) -> Report:
    if not job.model:
        raise FootnoteError(job.say("nothing_configured"))
    await job.enter("analysing")
    words = min(job.words, MOST_WORDS)

    async def write(earlier: str = "", objections: list[str] | None = None) -> Essay:
        request = prompt(
            "reason",
            brief=views.brief(job),
            language=job.state.language,
            words=words,
            earlier=earlier,
            objections=objections,
        )
        return await job.consult(request, Essay, max_tokens=400 + 3 * words)

    essay = await write()
    with suppress(BadAnswer, OverBudget):
        for _ in range(job.preset.rounds):
            text = essay.model_dump_json()
            request = prompt("criticise", purpose=views.purpose(job), report=text)
            found = await job.consult(request, Review, role="verifier", max_tokens=ANSWER_TOKENS)
            if not found.objections:
                break
            essay = await write(text, found.objections)
    await translate(job)
    return Report(
        kind="reasoned",
        title=plain(essay.title) or title_of(job.brief.question),
        language=job.state.language,
        written=job.state.edition.today,
        notices=[job.say("no_sources")],
        summary=[Sentence(text=plain(essay.summary))],
        sections=[
            Section(
                heading=plain(chapter.heading),
                blocks=[Paragraph(sentences=[Sentence(text=plain(text))]) for text in chapter.paragraphs],
            )
            for chapter in essay.sections
        ],
        gaps=[plain(text) for text in essay.to_verify],
    )
