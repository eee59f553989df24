"""A release that changes what is stored adds a dump of its own to tests/fixtures."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from jobs.loops import background
from jobs.settings import JobSettings
from jobs.store import open_store
from jobs.worker import Worker
from research_core.audit import audit
from research_core.export import export_files
from research_core.ledger import load_reports
from research_core.requester import Instruction
from research_core.toolkit import open_toolkit
from tests.jobs.helpers import reaches, until

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("revision", ["0001"])
async def test_an_earlier_versions_database_opens_and_its_work_goes_on(revision, tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTNOTE_SEARCH", "none")
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((FIXTURES / f"database-{revision}.sql").read_text(encoding="utf-8"))
    taken = []

    async def take(item):
        taken.append(item.message)

    async with open_store(JobSettings(database_url="sqlite:///old.db")) as store, open_toolkit() as toolkit:
        waiting, finished = await store.jobs.find()
        assert (await store.watches.find())[0].job == finished
        assert await store.watches.stop(finished.id)
        for name, content in (await export_files(store.workspace(finished.id))).items():
            (path := tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        assert "80 percent" in (tmp_path / "export/report.md").read_text(encoding="utf-8")
        assert audit(tmp_path / "export") == []

        async with background(store.inbox.serve(["chat"], take), store.outbox.serve(["chat"], take)):
            await until(lambda: len(taken) == 4)

        assert await store.jobs.answer(waiting.id, waiting.question.id, "yes")
        await store.jobs.instruct(finished.id, Instruction(kind="follow_up", text="And a gas hob?"))
        async with background(Worker(store, toolkit).run()):
            for job in (waiting, finished):
                await reaches(store, job, "succeeded")
                assert "35 percent" in (await load_reports(store.workspace(job.id)))[-1].model_dump_json()
        assert len(await load_reports(store.workspace(finished.id))) == 2
