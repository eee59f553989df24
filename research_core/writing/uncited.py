"""A model's words that carry no citation, such as a heading, may not bring in a figure."""

from research_core.figures import missing_figures
from research_core.job import Job
from research_core.writing.markup import plain

LONGEST_TITLE = 160


def given(job: Job) -> list[str]:
    """What the requester said, which needs no source."""
    brief, state = job.brief, job.state
    dates = [str(day) for day in (state.edition.today, state.cutoff) if day]
    return [brief.question, brief.purpose, brief.scope, *brief.criteria, *state.said, *dates]


def harmless(job: Job, text: str) -> str:
    """As plain text; empty if it holds a figure that neither the requester nor a claim gave."""
    text = plain(text)
    if not missing_figures(text, given(job)):
        return text
    claims = [claim.text for claim in job.ledger.citable()]
    return "" if missing_figures(text, given(job) + claims) else text


def title_of(question: str) -> str:
    line = " ".join(question.split())
    return line if len(line) <= LONGEST_TITLE else f"{line[:LONGEST_TITLE].rsplit(' ', 1)[0]}…"
