import pytest
import yaml

from research_core.errors import FootnoteError
from research_core.playbook import discover
from research_core.report.markdown import to_markdown
from research_core.structure import check_matrix
from tests.standins.model import example
from tests.standins.researcher import Researcher, claims_in

PREMORTEM = """\
---
name: premortem
description: Finding out how a plan could fail.
steps:
  - {name: risks, when: before_collection, sees: [brief], artefact: risks.yaml, collects: then_continue,
     schema: {risks: [{what: text, severity: low|high}]}}
  - {name: blind, when: after_writing, role: verifier, sees: [purpose], schema: {view: text}}
  - {name: informed, when: after_writing, role: verifier, sees: [blind, report], reviews: report}
---
Assume that the plan has already failed.

## risks
List the ways.

## blind
Form your own view.

## informed
Compare it with the report.
"""
HYPOTHESES = [{"id": "H1", "statement": "The battery is worn"}, {"id": "H2", "statement": "It is too cold"}]


def matrix(claim="c1", proposition="A sign"):
    cells = [
        {"hypothesis": each["id"], "rating": "expected", "reason": "MATRIX-REASON"} for each in HYPOTHESES
    ]
    row = {"id": "R1", "proposition": proposition, "kind": "observation", "claims": [claim], "basis": ""}
    return {"hypotheses": HYPOTHESES, "rows": [row | {"caveats": "", "cells": cells}]}


def steps(lab, prompt_words):
    return [request for request in lab.requests("step") if prompt_words in request.system]


async def test_a_deployments_own_playbook_runs_with_no_code(lab, tmp_path, monkeypatch):
    (tmp_path / "premortem.md").write_bytes(b"\xef\xbb\xbf" + PREMORTEM.replace("\n", "\r\n").encode())
    monkeypatch.setenv("FOOTNOTE_PLAYBOOKS", str(tmp_path))
    answers = {
        "risks": [{"what": "It overheats", "severity": "high"}],
        "collect": [{"title": "Heat", "queries": ["Kestrel overheating"]}],
        "view": "BLIND-VIEW",
        "objections": ["Heat is ignored."],
    }
    lab.script(
        plan=lambda request: Researcher().plan(request) | {"playbooks": ["premortem"]},
        step=lambda request: {name: answers[name] for name in request.schema["properties"]},
    )
    report = await lab.run()

    assert "already failed" in lab.requests("plan")[-1].user and "Kestrel overheating" in lab.web.queries
    assert yaml.safe_load((await lab.ledger()).notes["risks.yaml"].text) == {"risks": answers["risks"]}
    (blind,), (informed,) = steps(lab, "Form your own"), steps(lab, "Compare it")
    assert "14 hours" not in blind.user and "BLIND-VIEW" in informed.user and "14 hours" in informed.user
    assert "Heat is ignored." in to_markdown(report) and not lab.requests("review")


async def test_ach_reviews_in_order_and_shows_its_matrix(lab):
    def step(request):
        answer = example(request.schema)
        if "rows" in answer:
            name, text = next(iter(claims_in(request.user).items()))
            return answer | (matrix(name, text) if "earlier answer" in request.user else matrix("c999"))
        if "tentative_view" in answer:
            return answer | {"tentative_view": "PASS-A-VIEW"}
        return answer | (
            {"objections": ["Dust is missing."]} if "colleague's matrix" in request.system else {}
        )

    lab.script(step=step)
    report = await lab.run(playbooks=["ach"])

    (a,), (b,), (c,) = (
        steps(lab, words) for words in ("independent analyst", "colleague's", "Passes A and B")
    )
    assert "MATRIX-REASON" not in a.text and "battery is worn" not in a.text and "# report" not in a.text
    assert "PASS-A-VIEW" in b.user and "MATRIX-REASON" in b.user and "# report" not in b.text
    assert "PASS-A-VIEW" in c.user and "# report" in c.user
    _, mended, settled = steps(lab, "Build the matrix")
    assert "c999, which is not in the workspace" in mended.user and "Dust is missing." in settled.user
    assert report.sections[-1].blocks[0].kind == "matrix" and "| H1 | H2 |" in to_markdown(report)
    ledger = await lab.ledger()
    assert not check_matrix(ledger.notes["competing-hypotheses.yaml"].text, ledger.claims, ledger.sources)


async def test_a_step_that_cannot_be_done_is_named(lab):
    report = await lab.run(playbooks=["ach"])  # the script's matrix is empty

    assert "ach/matrix, ach/pass-b, ach/pass-c" in report.notices[0] and lab.requests("review")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda m: m["rows"][0]["cells"].pop(), "one cell for each"),
        (lambda m: m["rows"][0]["cells"][0].update(reason=" "), "no reason"),
        (lambda m: m["rows"][0]["cells"][0].update(rating="likely"), "rating"),
        (lambda m: m["rows"].append(m["rows"][0]), "used twice"),
        (lambda m: m["rows"][0].update(claims=["../x"]), "not in the workspace"),
        (lambda m: m["rows"][0].update(claims=[]), "neither claims nor"),
        (lambda m: m.update(linchpins=[{"row": "R9"}]), "not a row"),
    ],
)
def test_the_structure_check_names_each_fault(damage, fault):
    broken = matrix()
    assert not check_matrix(yaml.safe_dump(broken), {"c1"}, ())
    damage(broken)

    assert fault in " ".join(check_matrix(yaml.safe_dump(broken), {"c1"}, ()))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sees: [brief]", "sees: [informed]", "no input or earlier step"),
        ("sees: [brief]", "sees: [report]", "must be after_writing"),
        ("## blind", "## other", "no prompt"),
        ("view: text", "view: poem", "poem"),
        ("risks.yaml", "../risks.yaml", "artefact"),
        ("description: ", "description: [", "premortem.md"),
    ],
)
def test_a_faulty_playbook_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "premortem.md").write_text(PREMORTEM.replace(old, new))

    with pytest.raises(FootnoteError, match=cause):
        discover(tmp_path)
