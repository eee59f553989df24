import asyncio
from datetime import date

import pytest

from research_core.errors import FootnoteError, Refused
from research_core.sources.base import Query
from research_core.sources.folder import Folder


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs/sub").mkdir(parents=True)
    (tmp_path / "docs/sub/lock.md").write_text("---\ndate: 2024-02-01\n---\n# Locks\nThe lock opened in May.")
    (tmp_path / "docs/港口.txt").write_text("新船闸的造价为三亿元。", encoding="utf-8")
    return tmp_path / "docs"


@pytest.fixture
def folder(docs, reader, tmp_path):
    return Folder(docs, reader, tmp_path / "cache")


async def names(folder, text, **options):
    return [hit.url for hit in await folder.search(Query(text, **options))]


async def test_hits_carry_private_documents(folder):
    (hit,) = await folder.search(Query('when "did* NOT (locks open?'))
    assert (hit.url, hit.title, hit.document.private) == ("sub/lock.md", "Locks", True)
    assert await names(folder, "船闸") == ["港口.txt"]
    assert await names(folder, "lock", before=date(2024, 1, 1)) == await names(folder, "?") == []


async def test_only_changes_are_read_again(folder, docs, reader, tmp_path, monkeypatch):
    await folder.refresh()
    asked, read = [], reader.read
    monkeypatch.setattr(reader, "read", lambda content, url: asked.append(url) or read(content, url=url))
    later = Folder(docs, reader, tmp_path / "cache")
    assert await names(later, "lock") == ["sub/lock.md"]
    (docs / "sub/lock.md").write_text("The dam opened.")
    (docs / "港口.txt").unlink()
    found = await asyncio.gather(names(later, "dam"), names(later, "May"), names(later, "船闸"))
    assert found == [["sub/lock.md"], [], []]
    assert asked == ["sub/lock.md"]


async def test_two_jobs_may_index_at_once(folder, docs, reader, tmp_path):
    other = Folder(docs, reader, tmp_path / "cache")
    assert await asyncio.gather(names(folder, "lock"), names(other, "lock")) == [["sub/lock.md"]] * 2


async def test_hidden_files_and_links_are_skipped_and_bad_files_named(folder, docs, tmp_path):
    (tmp_path / "outside").mkdir()
    (docs / ".git").mkdir()
    for file in (tmp_path / "outside/a.txt", docs / ".notes.txt", docs / ".git/a.txt"):
        file.write_text("secret")
    (docs / "link.txt").symlink_to(tmp_path / "outside/a.txt")
    (docs / "linked").symlink_to(tmp_path / "outside")
    (docs / "broken.pdf").write_bytes(b"%PDF-1.4")
    assert await names(folder, "secret") == []
    assert folder.unreadable == {"broken.pdf": "The PDF is damaged and cannot be opened."}


async def test_one_file(docs, reader, tmp_path):
    assert await names(Folder(docs / "sub/lock.md", reader, tmp_path / "cache"), "lock") == ["lock.md"]


async def test_a_missing_folder_is_an_error_and_never_an_empty_result(folder, docs, reader, tmp_path):
    docs.rename(tmp_path / "moved")
    with pytest.raises(Refused, match="do not exist"):
        await names(folder, "lock")
    with pytest.raises(FootnoteError, match="do not exist"):
        Folder(docs, reader, tmp_path / "cache")
