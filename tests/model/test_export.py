import json
from datetime import date

import pytest
import yaml

from research_core.audit import audit
from research_core.citations import LedgerRecord, evidence_texts, faults, heading_above
from research_core.export import export_files
from research_core.ledger import Claim, Dropped, Evidence, Ledger, Note, StoredSource
from research_core.report import model as m
from research_core.sources.base import Document
from research_core.workspace import MemoryWorkspace

DAY = date(2026, 5, 4)
TEXT = (
    "# Плита 9\r\n\n## Limits of 2024\n\nIt holds 1,200 rows [7].\n\n```\n# not a heading\n```\nIt is fast.\n"
)
QUOTE = "It holds 1,200 rows [7]."


def evidence(source, quote):
    return Evidence(source=source, start=TEXT.index(quote), end=TEXT.index(quote) + len(quote), quote=quote)


def cited(text, n=1, claim="c1", quote=QUOTE):
    return m.Sentence(
        text=text, citations=[m.Citation(n=n, claim=claim, label="single-source", quotes=[quote])]
    )


@pytest.fixture
async def ledger():
    ledger = Ledger(MemoryWorkspace())
    for name in ("s1", "s2", "s3"):
        document = Document(url=f"https://{name}.example/", title="Guide 3.2", text=TEXT, published=DAY)
        await ledger.save(StoredSource(id=name, document=document, fetched=DAY, origin=name))
    await ledger.save(
        Claim(
            id="c1",
            text="Holds 1,200.",
            importance="central",
            evidence=[evidence("s1", QUOTE)],
            borne_out=True,
        ),
        Claim(id="c2", text="Fast.", importance="central", evidence=[evidence("s2", "It is fast.")]),
        Claim(id="c3", text="Slow.", importance="central", evidence=[evidence("s3", QUOTE)], borne_out=False),
        Dropped(id="d1", kind="sentence", what="It flies.", reason="no evidence"),
        Note(id="brief.md", text="# How big?"),
    )
    return ledger


async def save_report(ledger, key="report/0001", **changes):
    fast = cited("It is fast.", 2, "c2", "It is fast.")
    blocks = [
        m.Table(header=["Rows"], rows=[[cited("1,200")]]),
        m.Verbatim(passage=cited(QUOTE)),
        m.Verbatim(passage=fast, code=True),
    ]
    fields = {
        "title": "Size",
        "language": "en",
        "written": DAY,
        "summary": [m.Sentence(text="We read 33 pages on `a[5]`."), cited("In 2024 it held 1200 rows.")],
        "findings": [m.Finding(sentence=cited("Version 3.2 holds 1,200 rows."), confidence="low")],
        "sections": [m.Section(heading="Detail", blocks=blocks)],
        "references": [
            m.Reference(
                n=n, source=f"s{n}", title="Guide", url=f"https://s{n}.example/", grade="blog", fetched=DAY
            )
            for n in (1, 2)
        ],
    }
    await ledger.workspace.save({key: m.Report(**fields | changes).model_dump_json()})


async def exported(ledger, folder):
    for name, content in (await export_files(ledger.workspace)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


async def test_the_exported_report_has_the_style_asked_for(ledger):
    await save_report(ledger)
    plain, warm = [
        (await export_files(ledger.workspace, "html", style))["report.html"] for style in ("", "warm")
    ]
    assert b"#fdf9f2" in warm and b"#fdf9f2" not in plain


async def test_the_export_has_its_files_and_passes_the_audit(ledger, tmp_path):
    await save_report(ledger)
    await save_report(ledger, "report/0002", kind="answer", title="A follow-up")
    files = await export_files(ledger.workspace, "html")
    names = (
        "report.md report.html report.json brief.md research-state.md verification.md dropped.md ledger.json"
    )
    assert {name for name in files if "/" not in name} == set(names.split())
    assert files["report.md"].startswith(b"# Size") and b"It flies." in files["dropped.md"]
    data = json.loads(files["ledger.json"])
    assert (data["format"], [source["n"] for source in data["sources"]]) == (1, [1, 2, None])
    (quoted,) = data["claims"][0]["evidence"]
    assert files[data["sources"][0]["raw"]].decode()[quoted["start"] : quoted["end"]] == QUOTE
    facts = yaml.safe_load(files["sources/s1.md"].decode().split("---\n")[1])
    assert facts.keys() >= {"origin", "link", "author", "published", "fetched", "grade", "confidence"}
    assert audit(await exported(ledger, tmp_path)) == []


async def test_a_workspace_with_no_report_exports_and_notes_stay_inside(ledger, tmp_path):
    ids = ("../../up.md", "/etc/x", "ledger.json", "raw", "..", "a/b.md", "a\\b.md", "report.md")
    await ledger.save(*(Note(id=name, text=f"note {name}") for name in ids))
    files = await export_files(ledger.workspace)
    notes = [name for name, content in files.items() if content.startswith(b"note ")]
    assert len(notes) == len(ids) and not any("/" in name or name.startswith(".") for name in notes)
    assert "report.md" not in files
    assert audit(await exported(ledger, tmp_path)) == []


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("ledger.json", "It is fast.", "It is slow.", "quote of the claim c2"),
        ("ledger.json", '"label": "unverified"', '"label": "unsupported"', "which is unsupported"),
        ("ledger.json", '"id": "c2"', '"id": "c9"', "does not exist"),
        ("ledger.json", '"n": 2', '"n": 1', "twice"),
        ("ledger.json", "raw/s3.txt", "../s3.txt", "outside the folder"),
        ("ledger.json", '"format": 1', '"format": 2', "malformed at format"),
        ("ledger.json", "{", "", "ledger.json is malformed"),
        ("raw/s1.txt", "1,200", "1,300", "quote of the claim c1"),
        ("raw/s3.txt", "Limits", "Limitz", "raw/s3.txt was altered"),
        ("sources/s1.md", "1,200 rows", "1,300 rows", "sources/s1.md does not have"),
        ("report.json", "held 1200", "held 1300", "does not have 1300"),
        ("report.json", "It holds 1,200 rows [7].", "It holds all rows.", "its quote is not"),
        ("report.md", "held 1200", "held 1300", "does not have 1300."),
        ("report.md", "| 1,200", "| 11,200", "does not have 11,200"),
        ("report.md", "> It holds", "> It lacks", "was changed"),
        ("report.md", "\nIt is fast.\n", "\nIt is slow.\n", "was changed"),
        ("report.md", "1200 rows. [1]", "1200 rows. [2]", "does not have 1200"),
        ("report.md", "1200 rows. [1]", "1200 rows. [99]", "[99], which is no source"),
        ("report.md", "1200 rows. [1]", "1300 rows.", "lost the citation"),
        ("report.md", "1,200 rows. [1]", "1,200 rows.", "key finding"),
        ("report.md", "https://s2.example/", "https://other.example/", "has a link"),
    ],
)
async def test_the_audit_catches_an_edit(ledger, tmp_path, name, old, new, problem):
    await save_report(ledger)
    file = await exported(ledger, tmp_path) / name
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    assert problem in "\n".join(audit(tmp_path))


@pytest.mark.parametrize("name", ["ledger.json", "report.json", "report.md", "raw/s1.txt", "sources/s1.md"])
async def test_the_audit_names_a_missing_or_binary_file(ledger, tmp_path, name):
    await save_report(ledger)
    file = await exported(ledger, tmp_path) / name
    file.write_bytes(b"\xff")
    assert f"{name} is not UTF-8 text." in audit(tmp_path)
    file.unlink()
    assert f"{name} is missing." in audit(tmp_path)


async def test_the_audit_checks_findings_and_the_matrix(ledger, tmp_path):
    await save_report(ledger, findings=[m.Finding(sentence=m.Sentence(text="Bare."), confidence="low")])
    await ledger.save(Note(id="competing-hypotheses.yaml", text="rows: ["))
    finding, matrix = audit(await exported(ledger, tmp_path))
    assert "has no citation" in finding and "not valid YAML" in matrix


async def test_the_pipeline_applies_the_same_rule(ledger):
    assert evidence_texts(ledger.claims["c1"].evidence, ledger) == [
        QUOTE,
        "Плита 9 > Limits of 2024",
        "Guide 3.2",
        "2026-05-04",
    ]
    assert heading_above(TEXT, len(TEXT) - 2) == "Плита 9 > Limits of 2024"
    record = LedgerRecord(ledger)
    assert faults(cited("As of May 2026, 3.2 holds 1.2 thousand rows."), record) == []
    assert faults(cited("It holds 1,300 rows."), record) == ["its evidence does not have 1,300"]
    assert "unsupported" in faults(cited("It holds.", claim="c3"), record)[0]
    assert "its quote" in faults(cited("It holds.", quote="Made up."), record)[0]
