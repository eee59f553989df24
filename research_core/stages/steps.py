"""Running the steps that playbooks declare. A step sees only the inputs that it names."""

from typing import Any

from research_core import views
from research_core.artefacts import as_yaml, result_of, step_key
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.fitting import clipped
from research_core.job import Job
from research_core.ledger import Note
from research_core.playbook import Playbook, Position, Step
from research_core.prompting import prompt
from research_core.stages.angles import Searches, to_angle
from research_core.stages.collect import collect
from research_core.stages.verify import verify_claims
from research_core.structure import check_matrix
from research_core.writing.markup import claim_ids

INPUT_TOKENS = 9000


async def run_steps(job: Job, finder: Finder, when: Position, report: str = "") -> None:
    for playbook, step in job.steps if job.model else []:
        if step.when == when and step_key(playbook, step.name) not in job.state.course.artefacts:
            if when == "before_writing":
                await job.enter("analysing")
            await _run(job, finder, playbook, step, report)


async def _run(job: Job, finder: Finder, playbook: Playbook, step: Step, report: str) -> None:
    course = job.state.course
    # Saved, because collecting changes the claims, and with them the request.
    draft = f"{step_key(playbook, step.name)}/draft"
    result = course.artefacts.get(draft) or await _answer(job, playbook, step, report)
    if result and result.get("collect") and not job.state.edition.wrap_up:
        confidential = _sees_private(job, playbook, step)
        public = job.brief.allow_private_queries or not confidential
        asked = result["collect"][: job.preset.angles[1]]
        angles = [to_angle(Searches.model_validate(each), finder, public=public) for each in asked]
        for angle in angles:
            angle.confidential = confidential
        if step.when == "before_collection":
            course.pending += angles
        else:
            course.artefacts[draft] = result
            if angles not in job.state.rounds:
                job.state.rounds.append(angles)
            await job.commit()
            await collect(job, finder, angles)
            await verify_claims(job, finder)
            if step.collects == "then_repeat":
                result = await _answer(job, playbook, step, report, earlier=result) or result
    notes = _record(job, playbook, step, result)
    if result and result.get("objections") and step.reviews != "report":
        reviewed = next(each for each in playbook.steps if each.name == step.reviews)
        earlier = result_of(job, playbook, reviewed.name)
        try:
            settled = await _answer(job, playbook, reviewed, report, earlier, result["objections"])
        except BaseException:
            del course.artefacts[step_key(playbook, step.name)]
            raise
        notes += _record(job, playbook, reviewed, settled or earlier)
    await job.commit(*notes)


def _record(job: Job, playbook: Playbook, step: Step, result: Any) -> list[Note]:
    kept = result and {name: value for name, value in result.items() if name != "collect"}
    job.state.course.artefacts[step_key(playbook, step.name)] = kept
    return [Note(id=step.artefact, text=as_yaml(kept))] if kept and step.artefact else []


async def _answer(
    job: Job,
    playbook: Playbook,
    step: Step,
    report: str,
    earlier: Any = None,
    objections: list[str] | None = None,
) -> Any:
    """None when the step could not be done, which the report then says."""
    names = {each.name for each in playbook.steps}
    if any(name in names and not result_of(job, playbook, name) for name in step.sees):
        return None
    room = min(INPUT_TOKENS, (await job.room(step.role, step.max_tokens) - 1500) // 2)
    inputs = {name: _input(job, playbook, step, name, report, room) for name in step.sees}
    for _ in range(2):
        request = prompt(
            "step",
            instructions=playbook.sections[step.name],
            step=step,
            language=job.state.language,
            inputs=inputs,
            earlier=earlier and as_yaml(earlier),
            objections=objections,
        )
        try:
            answer = await job.consult(
                request, step.answer_type(), role=step.role, max_tokens=step.max_tokens
            )
        except (BadAnswer, OverBudget):
            return None
        earlier = answer.model_dump()
        citable = {claim.id for claim in job.ledger.citable()}
        objections = check_matrix(as_yaml(earlier), citable, job.ledger.sources) if step.structure else []
        if not objections:
            return earlier
    return None


def _input(job: Job, playbook: Playbook, step: Step, name: str, report: str, tokens: int) -> str:
    ledger = job.ledger
    match name:
        case "brief":
            return views.brief(job)
        case "purpose":
            return views.purpose(job)
        case "report":
            return report
        case "claims" | "source_notes":
            return views.claim_list(ledger.citable(), ledger, tokens)
        case "materials":
            names = job.supplied
            return "\n\n".join(clipped(ledger.sources[n].document.text, tokens // len(names)) for n in names)
        case "stored_text":
            seen = as_yaml([result_of(job, playbook, other) for other in step.sees])
            claims = [ledger.claims[each] for each in claim_ids(seen) if each in ledger.claims]
            return views.quoted_claims(claims, ledger, tokens)
    return as_yaml(result_of(job, playbook, name))


def _sees_private(job: Job, playbook: Playbook, step: Step) -> bool:
    earlier = {each.name: each for each in playbook.steps}
    return any(
        _sees_private(job, playbook, earlier[name]) if name in earlier else job.ledger.holds_private
        for name in step.sees
        if name not in ("brief", "purpose")
    )
