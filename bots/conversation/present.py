"""Briefs, questions, progress and sources as posts."""

import hashlib
import math

from bots.conversation.commands import Command
from bots.conversation.state import Draft
from bots.conversation.words import Words, button, clip, dollars, is_paid
from jobs.job import Job
from jobs.messages import Button, Post
from research_core.brief import Brief
from research_core.estimate import Estimate
from research_core.presets import PRESETS
from research_core.report.markdown import escape
from research_core.requester import Progress, Question

_PERMISSIONS = ("allow_paid_sources", "allow_wider_scope", "allow_private_queries")


def titled(name: str, text: str) -> str:
    return f"**{escape(name)}** · {text}"


def interview_question(words: Words, draft: Draft, text: str) -> Post:
    parts = [escape(text)]
    if draft.options:
        parts.append(words("recommend", option=draft.options[0]))
    if draft.asked == 1:
        parts.append(words("can_skip"))
    buttons = [
        button(option, draft_command("pick", draft, str(n)), primary=n == 0)
        for n, option in enumerate(draft.options)
    ]
    buttons.append(words.button("skip", draft_command("skip", draft)))
    return Post(text="\n\n".join(parts), buttons=buttons, expects_reply=True)


def draft_command(name: str, draft: Draft, value: str = "") -> Command:
    return Command(name, f"{draft.revision}.{value}", draft.id)


def brief_text(words: Words, draft: Draft, brief: Brief, sources: list[str]) -> str:
    size = [words.plain(brief.preset)]
    size += [words.plain("findings_only")] if brief.mode == "brief" else []
    size += [words.plain("words", words=brief.words)] if brief.words else []
    size += [brief.format.upper()] if brief.format != "md" else []
    facts = {
        "purpose": brief.purpose,
        "angles": "; ".join(brief.angles),
        "scope": brief.scope,
        "cutoff": str(brief.cutoff or ""),
        "sources": ", ".join(sources) or words.plain("no_sources"),
        "materials": ", ".join(clip(item.name or item.url or "", 60) for item in brief.materials),
        "playbooks": ", ".join(map(words.playbook, brief.playbooks)),
        "depth": ", ".join(size),
        "style": brief.style,
        "due": words.plain("due_in", time=words.time(draft.due_in_minutes * 60))
        if draft.due_in_minutes
        else "",
        "allowed": ", ".join(words.plain(name) for name in _PERMISSIONS if getattr(brief, name)),
    }
    parts = [f"**{words('brief')}:** {escape(clip(brief.question, 2000))}"]
    if brief.criteria:
        parts += [f"**{words('criteria')}:**", "\n".join(f"- {escape(item)}" for item in brief.criteria)]
    parts.append(lines(*(f"**{words(key)}:** {escape(value)}" for key, value in facts.items() if value)))
    return "\n\n".join(parts)


def estimate_text(words: Words, estimate: Estimate, has_model: bool) -> str:
    time = words.time(5 * math.ceil(estimate.seconds / 5))
    if not has_model:
        return words("estimate_digest", time=time)
    if estimate.usd is None:
        cost = words.plain("unpriced", amount=words.tokens(estimate.tokens))
    else:
        cost = dollars(estimate.usd)
    return words("estimate", time=time, cost=cost, cap=words.cap(estimate.limits, estimate.usd is not None))


def brief_buttons(words: Words, draft: Draft, brief: Brief) -> list[Button]:
    depths = [preset for preset in PRESETS if preset != brief.preset]
    return [
        words.button("go", draft_command("go", draft), primary=True),
        *(words.button(preset, draft_command("depth", draft, preset)) for preset in depths),
        words.button("cancel", draft_command("drop", draft)),
    ]


def progress_text(words: Words, name: str, state: str, progress: Progress | None) -> str:
    """The first line changes only with the stage."""
    if progress is None:
        return titled(name, words(state))
    headline = words(progress.stage if state == "running" else state)
    if state == "running" and progress.round > 1 and progress.stage in ("collecting", "reflecting"):
        headline = words("round", stage=words.plain(progress.stage), n=progress.round)
    # A digest needs no reader.
    pages = progress.pages_read if progress.usage.tokens else progress.pages_fetched
    facts = [words("counts", pages=pages, claims=progress.claims)] if pages or progress.claims else []
    if progress.angles:
        facts.insert(0, f"{words('angles')}: {escape(clip('; '.join(progress.angles), 400))}")
    spent = [words.time(progress.usage.seconds)]
    if is_paid(progress.usage):
        spent.insert(0, words.cost(progress.usage, progress.limits))
    return lines(titled(name, headline), *facts, escape(" · ".join(spent)))


def running_buttons(words: Words, job: str) -> list[Button]:
    return [words.button(name, Command(name, job=job)) for name in ("wrap_up", "stop")]


def question_tag(question: Question) -> str:
    """Short enough for a button, and different for each of a job's questions."""
    return hashlib.sha256(question.id.encode()).hexdigest()[:8]


def job_question(words: Words, job: Job, question: Question, reminder: bool) -> Post:
    opening = f"{words('reminder')} " if reminder else ""
    buttons = [
        button(
            option,
            Command("answer", f"{question_tag(question)}.{n}", job.id),
            primary=option == question.recommended,
        )
        for n, option in enumerate(question.options)
    ]
    parts = [titled(job.name, opening + escape(question.text))]
    if any(shown.label != option for shown, option in zip(buttons, question.options, strict=True)):
        parts.append("\n".join(f"{n}. {escape(option)}" for n, option in enumerate(question.options, 1)))
    parts.append(words("recommend", option=question.recommended))
    return Post(text="\n\n".join(parts), buttons=buttons, expects_reply=True)


def lines(*texts: str) -> str:
    """One under another, in one paragraph."""
    return "  \n".join(texts)


def status_text(words: Words, job: Job) -> str:
    if job.state == "queued" and job.place:
        return titled(job.name, words("place", place=job.place))
    text = progress_text(words, job.name, job.state, job.progress)
    return lines(text, escape(job.error)) if job.error else text


def recovery_buttons(words: Words, job: str, has_evidence: bool) -> list[Button]:
    names = ("digest", "retry") if has_evidence else ("retry",)
    return [words.button(name, Command(name, job=job)) for name in names]
