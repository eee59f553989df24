"""A job's workspace as plain files, which `audit` can check with nothing else."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Collection
from typing import get_args

import yaml

from research_core.brief import Format
from research_core.budget import load_usage
from research_core.exported import ExportedClaim, ExportedLedger, ExportedSource, fingerprint
from research_core.ledger import Ledger, StoredSource, load_reports, main_report
from research_core.report.markdown import escape, to_markdown
from research_core.report.model import Confidence, Report
from research_core.report.render import render
from research_core.usage import Usage
from research_core.workspace import Workspace

_ALWAYS = {"brief.md": "Brief", "research-state.md": "Research state", "verification.md": "Verification"}
_RESERVED = re.compile(r"report\..*|ledger\.json|dropped\.md|sources|raw", re.IGNORECASE)


async def export_files(workspace: Workspace, format: Format = "md", style: str = "") -> dict[str, bytes]:
    """Each file's content, by its relative path."""
    # Reports first: a running job's ledger, read later, then holds all that they cite.
    report = main_report(await load_reports(workspace))
    ledger, usage = await Ledger.open(workspace), await load_usage(workspace)
    return await asyncio.to_thread(_files, ledger, report, usage, format, style)


def _files(
    ledger: Ledger, report: Report | None, usage: Usage, format: Format, style: str
) -> dict[str, bytes]:
    exported = _exported(ledger, report, usage)
    texts = {"ledger.json": exported.model_dump_json(indent=1), "dropped.md": _dropped(ledger)}
    claims_of = defaultdict(list)
    for claim in exported.claims:
        for source_id in dict.fromkeys(evidence.source for evidence in claim.evidence):
            claims_of[source_id].append(claim)
    for source in exported.sources:
        texts[source.raw] = ledger.sources[source.id].document.text
        texts[source.note] = _source_note(source, claims_of[source.id], ledger.note_on(source.id))
    for note in sorted(ledger.notes.values(), key=lambda note: note.id not in _ALWAYS):
        texts[_note_name(note.id, texts)] = note.text
    for name, title in _ALWAYS.items():
        texts.setdefault(name, f"# {title}\n\nNothing was recorded.\n")
    if report:
        texts |= {"report.md": to_markdown(report), "report.json": report.model_dump_json(indent=1)}
    files = {name: text.encode() for name, text in texts.items()}
    if report and format != "md":
        rendered = render(report, format, style)
        files[f"report.{rendered.format}"] = rendered.content
    return files


def _exported(ledger: Ledger, report: Report | None, usage: Usage) -> ExportedLedger:
    numbers = {reference.source: reference.n for reference in report.references} if report else {}
    claims = [
        ExportedClaim(**dict(claim), label=ledger.label(claim), confidence=ledger.confidence(claim))
        for claim in ledger.claims.values()
    ]
    totals = {"tokens": usage.tokens, "usd": round(usage.usd, 6), "tool_calls": usage.tool_calls}
    sources = [_source(source, numbers.get(source.id), ledger) for source in ledger.sources.values()]
    return ExportedLedger(format=1, sources=sources, claims=claims, usage=totals | usage.model_dump())


def _source(source: StoredSource, n: int | None, ledger: Ledger) -> ExportedSource:
    name = _file_name(source.id)
    return ExportedSource(
        **dict(source.document),
        id=source.id,
        n=n,
        raw=f"raw/{name}.txt",
        sha256=fingerprint(source.document.text),
        note=f"sources/{name}.md",
        origin=source.origin,
        grade=ledger.grade(source.id),
        fetched=source.fetched,
    )


def _source_note(source: ExportedSource, claims: list[ExportedClaim], appraisal: str) -> str:
    confidences = {claim.confidence for claim in claims}
    facts = {
        "origin": source.origin,
        "link": source.url,
        **source.model_dump(include={"author", "published", "fetched", "grade", "archived"}),
        "confidence": next((level for level in get_args(Confidence) if level in confidences), None),
    }
    front_matter = yaml.dump(facts, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)
    blocks = [f"---\n{front_matter}---", f"# {escape(source.title or source.id)}", escape(appraisal)]
    for claim in claims:
        blocks += [f"## {escape(claim.id)} ({claim.importance}, {claim.label})", escape(claim.text)]
        for evidence in claim.evidence:
            if evidence.source == source.id:
                blocks += ["Against it:" * (evidence.stance == "contradicts"), f"> {escape(evidence.quote)}"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _dropped(ledger: Ledger) -> str:
    blocks = ["# Dropped"]
    for kind in ("sentence", "claim", "source"):
        entries = [entry for entry in ledger.dropped.values() if entry.kind == kind]
        if entries:
            items = (f"- {escape(entry.what)} — {escape(entry.reason)}" for entry in entries)
            blocks += [f"## {kind.title()}s", "\n".join(items)]
    return "\n\n".join(blocks if ledger.dropped else [*blocks, "Nothing was dropped."]) + "\n"


def _note_name(note_id: str, taken: Collection[str]) -> str:
    """A playbook names its own artefacts, so a name may be anything."""
    name = _file_name(note_id)
    while _RESERVED.fullmatch(name) or name.lower() in map(str.lower, taken):
        name = f"note-{name}"
    return name


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[-60:].strip(".-") or "unnamed"
