"""Finishing: say how the report was made, and save it with the notes that go beside it."""

from collections.abc import Iterator

from research_core.artefacts import result_of, step_key
from research_core.job import Job
from research_core.ledger import load_reports
from research_core.notes import notes
from research_core.report.model import Report
from research_core.requester import Instruction
from research_core.writing.assemble import number_citations
from research_core.writing.uncited import harmless


async def deliver(job: Job, report: Report, answers: Instruction | None = None) -> Report:
    state = job.state
    if answers:
        state.heard += 1
    else:
        await job.heed()
        state.edition.delivered = True
        if report.kind != "reasoned" and not report.references:
            report.method = _method(job, report)
            report.notices += _notices(job, report)
            report.gaps += _gaps(job)
    return await save(job, report)


async def save(job: Job, report: Report) -> Report:
    state, ledger = job.state, job.ledger
    if not report.references:
        earlier = await load_reports(ledger.workspace)
        latest = max((n for n, each in enumerate(earlier) if each.kind != "answer"), default=0)
        shared = [reference for each in earlier[latest:] for reference in each.references]
        number_citations(report, ledger, shared if report.kind == "answer" else [])
    report.version, report.heard, report.usage = state.version, state.heard, job.budget.usage
    translated = {
        key.partition(".")[2]: text for key, text in job.translations.items() if key.startswith("report.")
    }
    report.labels = translated or report.labels
    state.reports += 1
    cited = {
        citation.claim: ledger.claims[citation.claim]
        for each in report.sentences()
        for citation in each.citations
    }
    record = {f"report/{state.reports:06}": report.model_dump_json()}
    await job.commit(*cited.values(), *notes(job, report), units=record)
    return report


def _method(job: Job, report: Report) -> list[str]:
    state, ledger = job.state, job.ledger
    lines = list(report.method)
    if labels := [ledger.label(claim) for claim in ledger.claims.values() if claim.round]:
        counts = job.say(
            "method_claims",
            read=len(ledger.appraisals),
            fetched=len({source.document.url for source in ledger.sources.values()}),
            claims=len(labels),
            corroborated=labels.count("corroborated"),
            unsupported=labels.count("unsupported"),
        )
        lines.insert(0, counts)
    if state.playbooks and job.model:
        lines.append(job.say("method_playbooks", names=", ".join(state.playbooks)))
    if state.past_cutoff:
        lines.append(job.say("method_cutoff", cutoff=state.past_cutoff))
    return lines


def _notices(job: Job, report: Report) -> Iterator[str]:
    state, ledger, edition = job.state, job.ledger, job.state.edition
    cited = {citation.n for sentence in report.sentences() for citation in sentence.citations}
    documents = [ledger.sources[f"s{n}"].document for n in cited]
    undated = sum(not (document.published or document.archived) for document in documents)
    if state.past_cutoff and undated:
        yield job.say("undated", count=undated)
    unusable = {entry.what: entry.reason for entry in ledger.dropped.values() if entry.kind == "source"}
    for name in (material.name or material.url or "" for material in state.materials):
        if name in unusable:
            yield job.say("material_unread", name=name, reason=unusable[name])
    for name, reason in list(edition.failed.items())[:3]:
        yield job.say("source_failed", name=name, reason=reason)
    if report.kind == "report":
        steps = [(playbook, step.name) for playbook, step in job.steps]
        if skipped := [step_key(*step) for step in steps if not result_of(job, *step)]:
            yield job.say("steps_skipped", names=", ".join(skipped))
        if edition.reframed:
            yield job.say("reframed", question=edition.reframed)
    if edition.wrap_up:
        yield job.say("wrapped_up")
    elif edition.capped:
        yield job.say("at_cap")


def _gaps(job: Job) -> list[str]:
    state = job.state
    gaps = [job.say("paid_unused", name=name) for name, allowed in state.paid.items() if not allowed]
    if job.model and state.edition.capped and not state.edition.wrap_up:
        read = {claim.angle for claim in job.ledger.claims.values() if claim.round}
        titles = [angle.title for angle in state.angles if angle.title not in read and not angle.private]
        if unread := [title for each in titles if (title := harmless(job, each))]:
            gaps.append(job.say("left_undone", angles="; ".join(unread)))
    return gaps
