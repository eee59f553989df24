import re
from pathlib import Path

from research_core.playbook import discover
from tests.research.conftest import text_of

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text())


async def test_the_example_over_a_callers_own_source_runs(lab):
    names = {}
    exec(examples("library.md", "python")[1], names)

    assert "lasts 14 hours" in text_of(await names["main"]()) and not lab.web.requests


def test_the_example_playbook_loads(tmp_path):
    (tmp_path / "example.md").write_text(examples("playbooks.md", "markdown")[0])

    assert [step.name for step in discover(tmp_path)["premortem"].steps] == ["risks", "blind", "informed"]
