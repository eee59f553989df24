import asyncio
import sqlite3
import stat
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event, exc, text

import jobs
from jobs import chores, tables
from jobs.columns import now, scrub
from jobs.database import database_url
from jobs.errors import DiskFull, NoSuchJob
from jobs.messages import Post
from jobs.schema import upgrade
from jobs.settings import JobSettings
from jobs.store import open_store
from research_core.brief import Limits, Material
from research_core.errors import FootnoteError, Unreadable
from research_core.usage import Spend, Usage
from tests.jobs.helpers import HERE, THERE, create, incoming
from tests.standins.servers import free_port


async def test_the_migrations_make_the_tables(store):
    def differences(connection):
        context = MigrationContext.configure(connection, opts={"version_table": "footnote_version"})
        return compare_metadata(context, tables.metadata)

    async with store.transaction() as connection:
        await connection.run_sync(tables.metadata.drop_all)
        await store.db.write(text("DELETE FROM footnote_version"))
        await connection.run_sync(upgrade)
        assert await connection.run_sync(differences) == []
    assert ScriptDirectory(Path(jobs.__file__).with_name("migrations")).get_heads() == [tables.REVISION]


async def test_a_newer_database_is_refused(store):
    await store.db.write(text("UPDATE footnote_version SET version_num = '9999'"))
    with pytest.raises(FootnoteError, match="newer Footnote"):
        async with open_store():
            pass


async def test_embedded_state_is_private():
    async with open_store() as store:
        await create(store)
        home = store.settings.footnote_home
        assert {stat.S_IMODE(path.stat().st_mode) for path in (home, *home.iterdir())} == {0o600, 0o700}


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("postgres://u:p%40ss@h:1/d", "postgresql://u:p%40ss@h:1/d"),
        (
            "postgresql+psycopg2://u@h/d?sslmode=require&channel_binding=require",
            "postgresql://u@h/d?sslmode=require",
        ),
        ("postgresql+asyncpg://u@h/d?ssl=true", "postgresql://u@h/d?sslmode=require"),
        ("sqlite:////data/f.db", "sqlite:////data/f.db"),
    ],
)
def test_database_urls_as_hosts_spell_them(given, used):
    assert database_url(JobSettings(database_url=given)).render_as_string(hide_password=False) == used


async def test_libpq_options_reach_postgresql(postgres_url):
    url = f"{postgres_url}&sslmode=disable&connect_timeout=5&application_name=here"
    async with open_store(JobSettings(database_url=url)) as store:
        assert await store.db.value(text("SHOW application_name")) == "here"


async def test_bad_settings_get_one_sentence_without_the_password(postgres_server, tmp_path):
    (tmp_path / "file").write_text("This is no database, though long enough for a header. " * 9)
    closed, postgres = f"127.0.0.1:{free_port()}", f"127.0.0.1:{postgres_server.port}"
    for wrong, cause in [
        ({"database_url": "mysql://u:hunter2@127.0.0.1/d"}, "DATABASE_URL is not valid"),
        ({"database_url": "hunter2"}, "DATABASE_URL is not valid"),
        ({"database_url": f"postgres://u:hunter2@{closed}/d"}, "not available"),
        ({"database_url": f"postgres://footnote:hunter2@{postgres}/nope"}, 'database "nope" does not exist'),
        ({"database_url": f"postgres://footnote:hunter2@{postgres}/postgres?sslmode=require"}, "SSL"),
        ({"database_url": f"postgres://footnote:hunter2@{postgres}/postgres?sslmode=wrong"}, "sslmode"),
        ({"database_url": f"postgres://footnote:hunter2@{postgres}/postgres?colour=red"}, "colour"),
        ({"database_url": f"sqlite:///{tmp_path}/file"}, "damaged"),
        ({"footnote_home": tmp_path / "file" / "home"}, "cannot be kept"),
        ({"redis_url": "hunter2"}, "REDIS_URL is not valid"),
        ({"redis_url": f"redis://:hunter2@{closed}"}, "Redis is not available"),
    ]:
        with pytest.raises(FootnoteError, match=cause) as raised:
            async with open_store(JobSettings(**wrong)) as store:
                await store.describe_redis()
        assert "hunter2" not in str(raised.value) and "\n" not in str(raised.value)


async def test_nul_and_lone_surrogates_are_stored_as_replacement_characters(store):
    bad, good = "a\x00b\ud800c 中", "a\ufffdb\ufffdc 中"
    job = await create(store, bad, requester=bad)
    await store.workspace(job.id).save({bad: bad})
    await store.values.set(bad, {bad: [bad]})
    await store.outbox.post(HERE, Post(text=bad))
    assert await store.inbox.put(incoming(bad))
    assert (job.brief.question, job.requester) == (good, good)
    assert await store.jobs.find(search=bad) == [job]
    assert await store.workspace(job.id).load("a") == {good: good}
    assert await store.values.get(bad) == {good: [good]}
    with pytest.raises(NoSuchJob):
        await store.jobs.require(bad)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_scrubbing_keeps_offsets_and_all_else(text):
    clean = scrub(text)
    assert b"\x00" not in clean.encode()
    assert all(a == b or (b == "\ufffd" and not a.isprintable()) for a, b in zip(text, clean, strict=True))


async def test_jobs_are_found_by_name_filter_words_and_page(store):
    tea = await create(store, "Цена ЧАЯ, 100% sure")
    coffee = await create(store, "Coffee prices in 1000 shops", requester="bob", address=THERE)
    await store.jobs.cancel(coffee.id)

    async def ids(**wanted):
        return [job.id for job in await store.jobs.find(**wanted)]

    assert await store.jobs.get(tea.name.upper()) == tea
    assert await ids() == [coffee.id, tea.id]
    for wanted in ({"search": "чая цена"}, {"search": "100%"}, {"address": HERE}, {"limit": 1, "offset": 1}):
        assert await ids(**wanted) == [tea.id]
    assert (
        await ids(states=["cancelled"]) == await ids(requester="bob") == await ids(chat=THERE) == [coffee.id]
    )
    assert await store.jobs.count(search="prices") == (await store.jobs.count_by_state())["queued"] == 1


async def test_spend_is_summed_by_day_user_and_model(store):
    def usage(model, usd):
        return Usage(lines=[Spend(stage="interview", model=model, calls=1, tokens_in=10, usd=usd)])

    await store.spending.record("ann", usage("big", 1))
    await store.spending.record("ann", usage("small", 0.5), since=usage("small", 0.25))
    await store.spending.record("bob", usage("big", 2))
    assert [(total.key, total.usd) for total in await store.spending.by("user")] == [
        ("bob", 2),
        ("ann", 1.25),
    ]
    assert [(total.key, total.tokens) for total in await store.spending.by("model")] == [
        ("big", 20),
        ("small", 0),
    ]
    assert [(await store.spending.today(user)).usd for user in (None, "ann", "cat")] == [3.25, 1.25, 0]


async def test_a_value_is_set_first_and_taken_by_one_caller_only(store):
    assert len(set(await asyncio.gather(*(store.values.setdefault("code", n) for n in range(1, 4))))) == 1
    assert len(await store.values.under("co")) == 1 and await store.values.under("CO") == {}
    assert (await asyncio.gather(*(store.values.pop("code") for _ in range(3)))).count(None) == 2


async def test_a_job_reads_only_its_own_files_and_deleting_it_erases_them(store):
    own, shared = await store.files.put(b"own"), await store.files.put(b"shared")
    job = await create(store, materials=[Material(file=own), Material(file=shared)])
    other = await create(store, materials=[Material(file=shared)])
    await store.workspace(job.id).save({"source/s1": "{}"})
    await store.values.set(f"job:{job.id}:note", 1)
    with pytest.raises(Unreadable):
        await store.workspace(other.id).file(own)
    assert await store.jobs.delete(job.id) and not await store.jobs.delete(job.id)
    assert await store.workspace(job.id).load() == {} and (await store.backlog())["outbox"] == 0
    assert await store.values.under("job:") == {}
    assert await store.workspace(other.id).file(shared) == b"shared"
    with pytest.raises(Unreadable):
        await store.files.get(own)


async def test_retention_deletes_nothing_by_default_and_spares_what_is_alive(store):
    old, watched, active = [await create(store) for _ in range(3)]
    for job in (old, watched):
        await store.jobs.cancel(job.id)
    await store.watches.start(watched.id, timedelta(days=1), Limits(), user="ann")
    for address in (HERE, THERE):
        await store.conversations.set(address, "state")
    for table in (tables.jobs, tables.conversations):
        await store.db.write(table.update().values(updated_at=now() - timedelta(days=999)))
    await chores.forget_old(store)
    assert await store.jobs.count() == 3
    store.settings.footnote_retention_days = 30
    await chores.forget_old(store)
    assert [job.id for job in await store.jobs.find()] == [active.id, watched.id]
    assert [await store.conversations.get(address) for address in (HERE, THERE)] == ["state", None]


async def test_a_full_disk_is_a_clear_error_and_what_was_stored_still_opens():
    async with open_store() as store:
        job = await create(store)
        event.listen(
            store.db.engine.pool, "begin", lambda on: on.exec_driver_sql("PRAGMA max_page_count = 1")
        )
        with pytest.raises(DiskFull, match="is full; free some space"):
            await store.workspace(job.id).save({"small": "1", "big": "x" * 10**6})
        with pytest.raises(DiskFull):
            [_ async for _ in store.jobs.follow(job.id)]
    async with open_store() as store:
        assert await store.jobs.get(job.id) == job and await store.workspace(job.id).load() == {}
        with closing(sqlite3.connect(store.db.file)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)


async def test_a_back_off_is_shared_between_processes_and_outlives_redis(servers, redis_server):
    async with open_store() as one, open_store() as other:
        await one.pacer.back_off("model", 600)
        assert 500 < await other.pacer._book("model", 0) <= 600
        assert await one.pacer._book("search", 100) == 0
        assert 50 < await other.pacer._book("search", 100) <= 100
        redis_server.stop()
        assert await one.pacer._book("model", 0) > 500


async def test_a_transaction_cancelled_in_mid_statement_leaves_nothing_and_frees_the_writer():
    async with open_store() as store:
        with closing(sqlite3.connect(store.db.file, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            waiting = asyncio.create_task(store.values.set("waiting", 1))
            await asyncio.sleep(0.1)
            waiting.cancel()
            await asyncio.gather(waiting, return_exceptions=True)

        async def half_done():
            async with store.transaction():
                await store.values.set("half", 1)
                asyncio.current_task().cancel()
                await store.values.set("other half", 1)

        await asyncio.gather(half_done(), return_exceptions=True)
        await store.values.set("later", 1)
        assert await store.values.under("") == {"later": 1}


async def test_a_failed_commit_leaves_nothing_to_read():
    async with open_store() as store:
        with pytest.raises(exc.IntegrityError):
            async with store.transaction():
                await store.db.write(text("PRAGMA defer_foreign_keys = ON"))
                await store.workspace("no such job").save({"key": "value"})
        await store.values.set("later", 1)
        assert await store.workspace("no such job").load() == {}
