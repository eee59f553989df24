"""Showing an ACH matrix in the report."""

from research_core.artefacts import result_of
from research_core.job import Job
from research_core.report.model import Matrix, MatrixRow
from research_core.structure import AchMatrix
from research_core.writing import markup
from research_core.writing.draft import Part
from research_core.writing.uncited import harmless


def matrix_parts(job: Job) -> list[Part]:
    return [
        _part(job, AchMatrix.model_validate(found))
        for playbook, step in job.steps
        if step.structure and (found := result_of(job, playbook, step.name))
    ]


def _part(job: Job, matrix: AchMatrix) -> Part:
    rows = []
    for row in matrix.rows:
        proposition = markup.cited(markup.plain(row.proposition), " ".join(row.claims), job.ledger)
        ratings = {cell.hypothesis: cell.rating for cell in row.cells}
        cells = [ratings[each.id] for each in matrix.hypotheses]
        rows.append(MatrixRow(proposition=proposition, cells=cells))
    hypotheses = [harmless(job, each.statement) or "—" for each in matrix.hypotheses]
    return Part("body", job.say("matrix"), [], [Matrix(hypotheses=hypotheses, rows=rows)])
