import io
import zipfile
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from bots.console.evidence import EvidenceView
from bots.console.in_force import in_force
from bots.console.job_pages import PAGE_SIZE
from jobs.job import SERVICE
from research_core.brief import Brief, Limits
from research_core.ledger import Claim, Evidence, Ledger, StoredSource
from research_core.requester import Question
from research_core.sources.base import Document
from research_core.toolkit import open_toolkit
from research_core.workspace import MemoryWorkspace
from tests.console.samples import CHINESE, ENGLISH, HOSTILE, MARKUP, change, researched


async def page(client, path, **params):
    response = await client.get(path, params=params)
    assert response.status_code == 200
    return html.fromstring(response.text)


async def listed(client, **params):
    return [link.text for link in (await page(client, "/", **params)).find_class("title")]


def text_of(document, id):
    return " ".join(document.get_element_by_id(id).text_content().split())


async def test_filter_search_and_paging(store, operator):
    async with store.transaction():
        jobs = [await store.jobs.create(Brief(question=f"Topic {n}"), requester="cli") for n in range(52)]
    await store.jobs.cancel(jobs[3].id)
    await researched(store, CHINESE)
    assert len(await listed(operator)) == PAGE_SIZE
    assert (
        await listed(operator, page=2) == ["Topic 2", "Topic 1", "Topic 0"] == await listed(operator, page=99)
    )
    assert await listed(operator, state="cancelled") == ["Topic 3"]
    assert await listed(operator, q="并发写入") == [CHINESE["question"]]
    assert await listed(operator, q="%") == await listed(operator, q="topic", state="succeeded") == []
    assert await listed(operator, page="-²", state="nonsense") == await listed(operator)
    older = (await page(operator, "/", q="topic", state="queued")).xpath("//a[@rel='next']/@href")
    assert older == ["/?q=topic&state=queued&page=2"]


async def test_a_job_shows_its_whole_ledger(store, operator):
    job = await researched(store)
    document = await page(operator, f"/jobs/{job.name}")
    assert "$0.20spent of $2.00" in text_of(document, "state")
    assert ENGLISH["filler"].strip() in text_of(document, "brief")
    assert "Collecting21 s" in text_of(document, "work") and "61,000 / 5,200" in text_of(document, "work")
    assert "primary" in text_of(document, "source-s1") and "[1]" in text_of(document, "source-s1")
    quote = document.get_element_by_id("claim-c1").find(".//mark")
    assert quote.text == ENGLISH["quote"] and quote.tail.startswith(ENGLISH["filler"])
    assert "2 contradicted" in text_of(document, "verification")
    assert "Its figure is not in the evidence." in text_of(document, "dropped")
    assert (await page(operator, f"/jobs/{job.id}/sources/s1")).findtext(".//mark") == ENGLISH["quote"]


async def test_a_job_shows_its_question_or_its_error(store, operator):
    job = await store.jobs.create(Brief(question="Why?"), requester="cli")
    question = Question(
        id="q", text="Which year?", options=["2020", "2021"], recommended="2021", on_silence="2021"
    )
    await change(store, job, state="waiting_on_user", question=question)
    assert "2021 (recommended)" in text_of(await page(operator, f"/jobs/{job.id}"), "state")
    await change(store, job, state="failed", question=None, error="The key was refused.")
    assert "The key was refused." in text_of(await page(operator, f"/jobs/{job.id}"), "state")


async def test_hostile_text_stays_text(store, operator):
    job = await researched(store, HOSTILE, url="javascript:alert(1)")
    await store.watches.start(job.id, timedelta(days=7), Limits(usd=1), user="slack:U1")
    for path in ("/", "/watches", f"/jobs/{job.id}", f"/jobs/{job.id}/sources/s1"):
        document = await page(operator, path)
        assert MARKUP in document.text_content()
        assert not document.xpath("//body//script | //img | //*[@onerror]")
        assert all(href[0] in "/#" and href[:2] != "//" for href in document.xpath("//a/@href"))
    assert (await page(operator, "/", q=MARKUP)).xpath("//input[@name='q']/@value") == [MARKUP]


async def test_downloads(store, operator):
    job = await researched(store, CHINESE)
    markdown = await operator.get(f"/jobs/{job.id}/reports/0/md")
    assert CHINESE["claim"] in markdown.text and "%E6%AF%94" in markdown.headers["content-disposition"]
    assert (await operator.get(f"/jobs/{job.id}/reports/0/docx")).content.startswith(b"PK")
    inline = await operator.get(f"/jobs/{job.id}/reports/0")
    assert inline.headers["content-security-policy"].startswith("sandbox")
    archive = zipfile.ZipFile(io.BytesIO((await operator.get(f"/jobs/{job.id}/workspace.zip")).content))
    assert {"report.md", "ledger.json", "raw/s1.txt"} <= set(archive.namelist())


@pytest.mark.parametrize("path", ["x", "/reports/1", "/reports/0/exe", "/sources/s99"])
async def test_what_is_not_there(store, operator, path):
    job = await researched(store)
    response = await operator.get(f"/jobs/{job.id}{path}")
    assert response.status_code == 404 and "Back to the jobs" in response.text


async def test_cancel_retry_and_delete(store, operator):
    job = await store.jobs.resume_or_create(Brief(question="Why?"), requester="cli")
    await operator.post(f"/jobs/{job.id}/cancel", data=operator.proof)
    assert (await store.jobs.get(job.id)).state == "cancelled"
    await operator.post(f"/jobs/{job.id}/retry", data=operator.proof)
    retried = await store.jobs.get(job.id)
    assert (retried.state, retried.runner) == ("queued", SERVICE)
    await operator.post(f"/jobs/{job.id}/delete", data=operator.proof)
    assert await store.jobs.get(job.id) is None


async def test_spend_and_watches(store, operator):
    assert "$0.00" in (await page(operator, "/spend")).text_content()
    job = await researched(store)
    rows = {row[0].text: row[-1].text for row in (await page(operator, "/spend", days=7)).xpath("//table/tr")}
    assert (rows["slack:U1"], rows["small"]) == ("$0.20", "$0.03")
    await store.watches.start(job.id, timedelta(days=7), Limits(usd=1), user="slack:U1")
    assert "7 days" in (await page(operator, "/watches")).text_content()
    await operator.post(f"/watches/{job.id}/stop", data=operator.proof)
    assert await store.watches.find() == []


async def test_what_is_in_force_holds_no_secret(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:hunter2@127.0.0.1:9/v1")
    monkeypatch.setenv("FOOTNOTE_FAST_MODEL", "small")
    monkeypatch.setenv("BRAVE_API_KEY", "hunter2")
    async with open_toolkit() as toolkit:
        shown = in_force(toolkit, [])
    assert ("Reader", "small") in shown["Models"] and "brave" in dict(shown["Sources"])["web"]
    assert "ach" in dict(shown["Playbooks"]) and "hunter2" not in str(shown)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 6))))
def test_marking_keeps_the_text_and_marks_just_what_is_quoted(spans):
    text, ledger = "abcdefghijklmnopqrstuvwxyz", Ledger(MemoryWorkspace())
    source = StoredSource(
        id="s1", document=Document(url="a", title="", text=text), fetched=date.min, origin="a"
    )
    quotes = [
        Evidence(source="s1", start=at, end=at + size, quote=text[at : at + size]) for at, size in spans
    ]
    ledger.hold(source)
    ledger.hold(Claim(id="c1", text="", importance="central", evidence=quotes))
    pieces = EvidenceView(ledger, []).marked(source)
    assert "".join(plain + quoted for plain, quoted in pieces) == text
    assert set("".join(quoted for _, quoted in pieces)) == set("".join(each.quote for each in quotes))
