"""From a request's first words to a confirmed brief and its job."""

from datetime import timedelta

from bots.conversation import materials, present
from bots.conversation.access import is_terminal
from bots.conversation.commands import Command, is_question
from bots.conversation.interviewer import Move, next_move, to_brief
from bots.conversation.settings import MAX_MATERIALS
from bots.conversation.state import Draft, Line, now
from bots.conversation.turn import Declined, Turn, is_thread
from bots.conversation.words import Words, clip
from jobs.job import SERVICE
from jobs.messages import Post, Queued
from jobs.store import Store
from research_core.brief import MAX_QUESTION_CHARS, Brief, Format, Limits, Material
from research_core.budget import limits_for
from research_core.errors import BadAnswer, Outage, OverBudget, Refused
from research_core.estimate import estimate
from research_core.presets import PRESETS
from research_core.report.markdown import escape

MODEL_FAILURES = (Outage, Refused, BadAnswer, OverBudget)
_QUICK_TOKENS = 30_000
_LONGEST_WAIT_MINUTES = 60 * 24 * 30
_MOST_LINES, _MOST_BACKGROUND = 30, 40


async def usual_format(store: Store, user: str) -> Format:
    format: Format = await store.values.get(f"format:{user}") or "md"
    return format


async def open_request(
    turn: Turn,
    text: str,
    brought: list[Material],
    background: list[str] | None = None,
    *,
    final: bool = False,
) -> None:
    await hear(turn, await _new_draft(turn, background or []), text, brought, final=final)


async def invite_request(turn: Turn) -> None:
    """After a bare mention, the sender's next message is the request."""
    if turn.draft is None and not turn.message.private:
        await _keep(turn, await _new_draft(turn, []))
    await turn.post(Post(text=turn.words("hello"), expects_reply=True))


async def _new_draft(turn: Turn, background: list[str]) -> Draft:
    if turn.toolkit.model and not turn.message.private:
        earlier = await turn.platform.earlier_messages(turn.message)
        background = background + [f"Earlier in the thread: {clip(line, 1000)}" for line in earlier[-20:]]
    return Draft(user=turn.user, language=turn.words.language, background=background)


async def hear(turn: Turn, draft: Draft, text: str, brought: list[Material], *, final: bool = False) -> None:
    """Take in one more message, and answer it with a question, the brief, or a quick answer's job."""
    draft = draft.model_copy(deep=True)
    draft.materials += [material for material in brought if material not in draft.materials]
    if len(draft.materials) > MAX_MATERIALS:
        raise Declined(turn.words("too_many_files", limit=MAX_MATERIALS))
    if turn.toolkit.model:
        draft.background = (draft.background + await materials.excerpts(turn, brought))[-_MOST_BACKGROUND:]
    if text:
        draft.lines = [*draft.lines[:1], *draft.lines[1:][-_MOST_LINES:], Line(speaker="Person", text=text)]
        await _go_on(turn, draft, final=final)
    elif draft.brief:
        await show_brief(turn, draft, draft.brief)
    else:
        await _keep(turn, draft)
        reply = turn.words("got_material" if draft.lines else "what_about_files")
        await turn.post(Post(text=reply, expects_reply=True))


async def tapped(turn: Turn, command: Command) -> None:
    """A button under one of a draft's messages."""
    draft = next((draft for draft in turn.state.drafts.values() if draft.id == command.job), None)
    revision, _, value = command.argument.partition(".")
    if draft is None or revision != str(draft.revision):
        raise Declined(turn.words("stale"))
    turn.words = Words(draft.language)
    options = {str(n): option for n, option in enumerate(draft.options)}
    if command.name == "pick" and value in options:
        await hear(turn, draft, options[value], [])
        return
    turn.require(draft.user)
    match command.name:
        case "go":
            await confirm(turn, draft)
        case "skip":
            await skip(turn, draft)
        case "drop":
            await drop(turn, draft)
        case "again":
            await again(turn, draft)
        case "as_is":
            await show_brief(turn, draft, await _own_words(turn, draft))
        case "depth" if draft.brief and value in PRESETS:
            await show_brief(turn, draft, draft.brief.model_copy(update={"preset": value}))


async def again(turn: Turn, draft: Draft) -> None:
    await _go_on(turn, draft.model_copy(deep=True))


async def confirm(turn: Turn, draft: Draft) -> None:
    """`go` before there is a brief asks for it. A brief that lacks the last correction is never started."""
    turn.require(draft.user)
    if draft.brief and not draft.unread:
        await _start(turn, draft, draft.brief.model_copy(update={"limits": draft.cap or draft.brief.limits}))
    elif draft.said:
        await _go_on(turn, draft.model_copy(deep=True), final=True)
    else:
        raise Declined(turn.words("nothing_to_confirm"))


async def remind(turn: Turn, draft: Draft) -> None:
    """A yes that may have been about something else starts nothing."""
    assert draft.brief
    turn.require(draft.user)
    await _keep(turn, draft)
    go = turn.words.button("go", present.draft_command("go", draft), primary=True)
    text = turn.words("still_open", question=clip(draft.brief.question, 200))
    await turn.post(Post(text=text, buttons=[go], expects_reply=True))


async def skip(turn: Turn, draft: Draft) -> None:
    turn.require(draft.user)
    if (draft.brief and not draft.unread) or not draft.said:
        await confirm(turn, draft)
    else:
        await _go_on(turn, draft.model_copy(deep=True), final=True, start=True)


async def drop(turn: Turn, draft: Draft) -> None:
    await turn.begin()
    turn.state.drafts.pop(draft.user, None)
    await turn.say(turn.words("dropped"))


async def show_brief(turn: Turn, draft: Draft, brief: Brief) -> None:
    brief = brief.model_copy(update={"materials": draft.materials})
    text = await _described(turn, draft, brief)
    draft.cap = (await _limited(turn, draft, brief)).limits
    draft.brief, draft.options, draft.unread = brief, [], False
    draft.revision += 1
    await _keep(turn, draft)
    buttons = present.brief_buttons(turn.words, draft, brief)
    await turn.post(Post(text=f"{text}\n\n{turn.words('confirm')}", buttons=buttons, expects_reply=True))


async def _go_on(turn: Turn, draft: Draft, *, final: bool = False, start: bool = False) -> None:
    if turn.toolkit.model is None:
        await show_brief(turn, draft, await _own_words(turn, draft))
        return
    try:
        async with turn.model() as model:
            move = await next_move(
                model, turn.toolkit, draft, final=final, overheard=not turn.message.addressed
            )
    except MODEL_FAILURES as error:
        await _admit_failure(turn, draft, str(error))
        return
    if move.kind == "chat":
        await _chat(turn, draft, move)
        return
    draft.language, draft.unread = move.language, False
    turn.words = Words(move.language)
    if move.kind == "ask":
        draft.lines.append(Line(speaker="Footnote", text=move.text))
        draft.asked, draft.revision = draft.asked + 1, draft.revision + 1
        draft.options, draft.brief = move.options, None
        await _keep(turn, draft)
        await turn.post(present.interview_question(turn.words, draft, move.text))
    elif move.brief:
        brief = to_brief(move.brief, draft, turn.toolkit, await usual_format(turn.store, draft.user))
        due = move.brief.wishes.due_in_minutes if move.brief.wishes else None
        draft.due_in_minutes = min(due, _LONGEST_WAIT_MINUTES) if due and due > 0 else None
        await _propose(turn, draft, brief, quick=move.kind == "quick", start=start)


async def _propose(turn: Turn, draft: Draft, brief: Brief, *, quick: bool, start: bool) -> None:
    # What a private file said may be in the question, so it goes to a search only once it has been seen.
    has_private = any(material.url is None for material in draft.materials)
    if quick and turn.user == draft.user and not has_private:
        limits = Limits(tokens=_QUICK_TOKENS, usd=brief.limits.usd)
        kept = brief.model_dump(include={"question", "angles", "language", "materials", "format", "cutoff"})
        await _start(turn, draft, Brief(**kept, mode="answer", preset="quick", limits=limits))
    elif start and not (has_private or brief.allow_paid_sources or brief.allow_private_queries):
        text = await _described(turn, draft, brief)
        await _start(turn, draft, brief, saying=f"{text}\n\n{turn.words('assuming')}")
    else:
        await show_brief(turn, draft, brief.model_copy(update={"preset": "quick"}) if quick else brief)


async def _chat(turn: Turn, draft: Draft, move: Move) -> None:
    if not draft.revision and (draft.materials or (is_thread(turn.address) and turn.message.addressed)):
        draft.lines = []  # The thread goes on without a mention, and a greeting is no topic.
        await _keep(turn, draft)
    if turn.message.addressed or (move.text and draft.revision):
        await turn.say(escape(move.text) or turn.words("hello"))


async def _admit_failure(turn: Turn, draft: Draft, cause: str) -> None:
    draft.unread, draft.options, draft.revision = True, [], draft.revision + 1
    await _keep(turn, draft)
    await turn.say(
        turn.words("interview_failed", cause=cause),
        turn.words.button("again", present.draft_command("again", draft), primary=True),
        turn.words.button("as_is", present.draft_command("as_is", draft)),
        turn.words.button("cancel", present.draft_command("drop", draft)),
    )


async def _own_words(turn: Turn, draft: Draft) -> Brief:
    """The brief when no model can write one. A later question replaces the first; the rest adds to it."""
    said = [line.text for line in draft.lines]
    if turn.toolkit.model is None:
        said = said[max((n for n, text in enumerate(said) if is_question(text)), default=0) :]
    brief = draft.brief or Brief(question=said[0], format=await usual_format(turn.store, draft.user))
    return brief.model_copy(update={"question": "\n".join(said)[:MAX_QUESTION_CHARS]})


async def _described(turn: Turn, draft: Draft, brief: Brief) -> str:
    toolkit = turn.toolkit
    expected = estimate(await _limited(turn, draft, brief), toolkit.model, toolkit.limits)
    text = present.brief_text(turn.words, draft, brief, [source.name for source in toolkit.sources])
    return f"{text}\n\n{present.estimate_text(turn.words, expected, toolkit.model is not None)}"


async def _limited(turn: Turn, draft: Draft, brief: Brief) -> Brief:
    """With the caps that hold if it starts now."""
    caps = await turn.services.daily.fit(draft.user, limits_for(brief, turn.toolkit.limits))
    deadline = now() + timedelta(minutes=draft.due_in_minutes) if draft.due_in_minutes else None
    return brief.model_copy(update={"limits": Limits(tokens=caps.tokens, usd=caps.usd, deadline=deadline)})


async def _start(turn: Turn, draft: Draft, brief: Brief, saying: str = "") -> None:
    await _keep(turn, draft)
    brief = await _limited(turn, draft, brief)
    del turn.state.drafts[draft.user]
    job = await turn.store.jobs.create(
        brief,
        requester=draft.user,
        requester_name=turn.message.user_name if turn.user == draft.user else "",
        address=turn.address,
        runner=turn.platform.name if is_terminal(turn.platform.name) else SERVICE,
    )
    if saying:
        await turn.say(saying, job=job)
    if brief.mode != "answer":
        await turn.store.outbox.show(turn.address, job.id, job.run, Queued(place=0))


async def _keep(turn: Turn, draft: Draft) -> None:
    known = turn.state.drafts.get(draft.user)
    await turn.begin()
    if known and known.id == draft.id and draft.user not in turn.state.drafts:
        raise Declined("")  # `stop` overtook this message.
    draft.touched, draft.passed = now(), False
    turn.state.drafts[draft.user] = draft
