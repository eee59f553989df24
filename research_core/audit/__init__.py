"""Checking an exported workspace, offline and with no model."""

from pathlib import Path

from research_core.audit.folder import Folder, Malformed
from research_core.audit.prose import prose_problems, shortened
from research_core.citations import faults, is_verbatim
from research_core.report.markdown import escape
from research_core.report.model import Report
from research_core.structure import check_matrix

_MATRIX = "competing-hypotheses.yaml"


def audit(folder: Path) -> list[str]:
    """Its problems, a sentence each; empty when all holds."""
    try:
        files = Folder(folder)
    except Malformed as error:
        return [str(error)]
    problems = files.problems
    for check in (_claims, _notes, _report, _matrix):
        try:
            problems += check(files)
        except Malformed as error:
            problems.append(str(error))
    return list(dict.fromkeys(problems))


def _claims(files: Folder) -> list[str]:
    problems = []
    for claim in files.ledger.claims:
        if not claim.evidence:
            problems.append(f"The claim {claim.id} has no quote.")
        for evidence in claim.evidence:
            if not (source := files.sources.get(evidence.source)):
                problems.append(f"The claim {claim.id} quotes {evidence.source}, which is no source.")
            elif files.page(source.id) and not is_verbatim(evidence, files):
                where = f"{source.raw} has at {evidence.start}:{evidence.end}"
                problems.append(f"The quote of the claim {claim.id} is not what {where}.")
    return problems


def _notes(files: Folder) -> list[str]:
    lines = {source.id: set(files.text(source.note).splitlines()) for source in files.ledger.sources}
    return [
        f"{files.sources[evidence.source].note} does not have the ledger's quote for the claim {claim.id}."
        for claim in files.ledger.claims
        for evidence in claim.evidence
        if evidence.source in lines and f"> {escape(evidence.quote)}" not in lines[evidence.source]
    ]


def _report(files: Folder) -> list[str]:
    if not (files.numbered or files.has("report.md") or files.has("report.json")):
        return []
    report = files.parsed("report.json", Report)
    problems = [
        f"The report's source [{reference.n}] is not the ledger's."
        for reference in report.references
        if files.numbered.get(reference.n) != reference.source
        or files.sources[reference.source].url != reference.url
    ]
    problems += [
        f"The sentence {shortened(sentence.text)} fails: {fault}."
        for sentence in report.sentences()
        for fault in faults(sentence, files, files.numbered)
    ]
    return problems + prose_problems(files.text("report.md"), report, files)


def _matrix(files: Folder) -> list[str]:
    if not files.has(_MATRIX):
        return []
    found = check_matrix(files.text(_MATRIX), files.claims.keys(), files.sources.keys())
    return [f"In {_MATRIX}, {fault}." for fault in found]
