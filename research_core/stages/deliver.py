"""Finishing: say how the report was made, and save it with the notes that go beside it."""

from research_core.artefacts import result_of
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
            _describe(job, report)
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


def _describe(job: Job, report: Report) -> None:
    state, ledger, edition = job.state, job.ledger, job.state.edition
    sources = {each.url for each in (ledger.sources[name].document for name in ledger.sources)}
    checked = [claim for claim in ledger.claims.values() if claim.round]
    labels = [ledger.label(claim) for claim in checked]
    if checked:
        line = job.say(
            "method_claims",
            read=len(ledger.appraisals),
            fetched=len(sources),
            claims=len(checked),
            corroborated=labels.count("corroborated"),
            unsupported=labels.count("unsupported"),
        )
        report.method.insert(0, line)
    if state.playbooks and job.model:
        report.method.append(job.say("method_playbooks", names=", ".join(state.playbooks)))
    cited = {f"s{citation.n}" for sentence in report.sentences() for citation in sentence.citations}
    undated = sum(
        not (ledger.sources[n].document.published or ledger.sources[n].document.archived) for n in cited
    )
    if state.cutoff and state.cutoff < edition.today:
        report.method.append(job.say("method_cutoff", cutoff=state.cutoff))
        report.notices += [job.say("undated", count=undated)] * bool(undated)
    unusable = {entry.what: entry.reason for entry in ledger.dropped.values() if entry.kind == "source"}
    for name in (material.name or material.url or "" for material in state.materials):
        if name in unusable:
            report.notices.append(job.say("material_unread", name=name, reason=unusable[name]))
    report.notices += [
        job.say("source_failed", name=name, reason=reason)
        for name, reason in list(edition.failed.items())[:3]
    ]
    report.gaps += [job.say("paid_unused", name=name) for name, allowed in state.paid.items() if not allowed]
    if report.kind == "report":
        skipped = [
            f"{playbook.name}/{step.name}"
            for playbook in job.chosen_playbooks
            for step in playbook.steps
            if not result_of(job, playbook, step.name)
        ]
        report.notices += [job.say("steps_skipped", names=", ".join(skipped))] * bool(skipped)
    if edition.reframed and report.kind == "report":
        report.notices.append(job.say("reframed", question=edition.reframed))
    if edition.wrap_up:
        report.notices.append(job.say("wrapped_up"))
    elif edition.capped:
        read = {claim.angle for claim in checked}
        titles = [angle.title for angle in state.angles if angle.title not in read and not angle.private]
        unread = [title for each in titles if (title := harmless(job, each))]
        report.notices.append(job.say("at_cap"))
        report.gaps += [job.say("left_undone", angles="; ".join(unread))] * bool(unread and job.model)
