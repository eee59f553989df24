import json
from pathlib import Path

from tests.standins.web import Page


def test_one_line_for_each_input_in_order(footnote, web):
    web.pages["/slow"] = Page(web.pages["/wal"], delay=0.3)
    Path("notes.md").write_text("# 笔记\n\n同一时刻只能有一个写入者，而读取不会阻塞写入。", encoding="utf-8")
    inputs = [web.url("/slow"), "nowhere", web.url("/gone"), "notes.md", web.url("/busy"), "notes.md"]
    result = footnote("read", "--json", *inputs)
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert [line["input"] for line in lines] == inputs and result.status == 1
    assert ["error" in line for line in lines] == [False, True, True, False, False, False]
    assert lines[0]["title"] == "Write-ahead logging in SQLite" and "只能有一个写入者" in lines[3]["text"]


def test_plain_text(footnote, web):
    result = footnote("read", web.url("/wal"))
    assert result.status == 0 and "only one writer" in result.out and "<p>" not in result.out


def test_an_address_that_is_not_allowed(footnote, web, monkeypatch):
    monkeypatch.delenv("FOOTNOTE_ALLOW_HOSTS")
    assert "public" in footnote("read", web.url("/wal")).reason and web.requests == []
