"""How long a report and its parts are."""

from research_core.job import Job
from research_core.presets import WRITING_TOKENS, WRITING_TOKENS_PER_WORD

WORDS_PER_SECTION, MOST_SECTIONS = 200, 16
FEWEST_WORDS, MOST_WORDS_PER_CLAIM = 150, 50


def affordable_words(tokens: int) -> int:
    return max(FEWEST_WORDS, (tokens - WRITING_TOKENS) // WRITING_TOKENS_PER_WORD)


def words_to_write(job: Job, claims: int, tokens: int) -> int:
    """Padding is worse than a short report."""
    return min(job.words, affordable_words(tokens), 60 + MOST_WORDS_PER_CLAIM * claims)


def opening_words(job: Job) -> int:
    """For the summary and the key findings."""
    if job.brief.mode == "brief":
        return min(400, job.words)
    return max(min(130, job.words // 2), min(340, job.words // 5))


def body_words(job: Job) -> int:
    return 0 if job.brief.mode == "brief" else max(0, job.words - opening_words(job))


def section_count(job: Job) -> int:
    return min(MOST_SECTIONS, round(body_words(job) / WORDS_PER_SECTION))
