"""The ACH matrix. Code checks its structure only, and never tallies it."""

from collections import Counter
from collections.abc import Collection

import yaml
from pydantic import BaseModel, ValidationError

from research_core.report.model import Expectation


class Hypothesis(BaseModel):
    id: str
    statement: str


class Cell(BaseModel):
    hypothesis: str
    rating: Expectation
    reason: str


class Row(BaseModel):
    id: str
    proposition: str
    claims: list[str] = []
    basis: str = ""
    cells: list[Cell]


class Linchpin(BaseModel):
    row: str


class AchMatrix(BaseModel):
    hypotheses: list[Hypothesis]
    rows: list[Row]
    linchpins: list[Linchpin] = []


def check_matrix(yaml_text: str, claim_ids: Collection[str], source_ids: Collection[str]) -> list[str]:
    try:
        matrix = AchMatrix.model_validate(yaml.safe_load(yaml_text))
    except yaml.YAMLError:
        return ["the matrix is not valid YAML"]
    except ValidationError as error:
        return [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
    hypotheses, rows = [each.id for each in matrix.hypotheses], [row.id for row in matrix.rows]
    faults = [f"the id {name} is used twice" for name, uses in Counter(hypotheses + rows).items() if uses > 1]
    if len(hypotheses) < 2 or not rows:
        faults.append("a matrix needs two hypotheses and a row")
    for row in matrix.rows:
        if sorted(cell.hypothesis for cell in row.cells) != sorted(hypotheses):
            faults.append(f"row {row.id} needs exactly one cell for each hypothesis")
        if not all(cell.reason.strip() for cell in row.cells):
            faults.append(f"row {row.id} has a cell with no reason")
        if not row.claims and not row.basis.strip():
            faults.append(f"row {row.id} has neither claims nor a stated basis")
        unknown = [name for name in row.claims if name not in claim_ids and name not in source_ids]
        faults += [f"row {row.id} cites {name}, which is not in the workspace" for name in unknown]
    return faults + [
        f"the linchpin {pin.row} is not a row" for pin in matrix.linchpins if pin.row not in rows
    ]
