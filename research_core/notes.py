"""The notes kept beside a report, for whoever wants to see how it was made."""

from collections import Counter
from collections.abc import Iterable

from research_core import views
from research_core.job import Job
from research_core.ledger import Note
from research_core.report.markdown import escape
from research_core.report.model import Report
from research_core.state import Angle


def notes(job: Job, report: Report | None = None) -> list[Note]:
    texts = {"brief.md": _brief(job), "plan.md": _plan(job), "research-state.md": _research_state(job)}
    if report and (report.kind != "answer" or job.brief.mode == "answer"):
        texts["verification.md"] = _verification(job, report)
    return [Note(id=name, text=text) for name, text in texts.items()]


def _brief(job: Job) -> str:
    limits = job.budget.limits.model_dump(exclude_none=True)
    settings = {"preset": job.brief.preset, "mode": job.brief.mode, "language": job.state.language} | limits
    asked = [line for line in views.brief(job).splitlines() if line]
    return _document(
        "Brief", {"": asked, "Settings": [f"{name}: {value}" for name, value in settings.items()]}
    )


def _plan(job: Job) -> str:
    sections = {
        f"Round {n}: {angle.title}": _angle(angle)
        for n, angles in enumerate(job.state.rounds, 1)
        for angle in angles
    }
    return _document("Plan", {"Playbooks": job.state.playbooks} | sections)


def _angle(angle: Angle) -> list[str]:
    bet = [f"Hypothesis: {angle.hypothesis}", f"Disproved by: {angle.disproof}"] if angle.hypothesis else []
    return bet + [f"{lookup.source}: {lookup.query}" for lookup in angle.lookups]


def _research_state(job: Job) -> str:
    notebook = job.state.notebook
    criteria = [
        f"{'Open' if n in notebook.open_criteria else 'Not flagged as open'}: {criterion}"
        for n, criterion in enumerate(job.state.criteria, 1)
    ]
    return _document(
        "Research state",
        {
            "Criteria, at the last reflection": criteria,
            "Possible conclusions": notebook.conclusions,
            "Dead ends": notebook.dead_ends,
            "Doubts": notebook.doubts,
        },
    )


def _verification(job: Job, report: Report) -> str:
    ledger = job.ledger
    labels = {claim.id: ledger.label(claim) for claim in ledger.claims.values()}
    return _document(
        "Verification",
        {
            "The report": [*report.notices, *report.method],
            "Labels": [f"{label}: {count}" for label, count in Counter(labels.values()).items()],
            "Claims": [f"{name} ({label}): {ledger.claims[name].text}" for name, label in labels.items()],
        },
    )


def _document(title: str, sections: dict[str, list[str]]) -> str:
    def section(heading: str, lines: Iterable[str]) -> str:
        listed = "".join(f"- {escape(line)}\n" for line in lines)
        return f"\n## {escape(heading)}\n\n{listed}" if heading else f"\n{listed}"

    return f"# {title}\n" + "".join(section(heading, lines) for heading, lines in sections.items() if lines)
