"""A folder's documents and their full-text index, in one SQLite file that processes can share."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from research_core.errors import Outage, Refused
from research_core.passages.terms import terms_of
from research_core.sources.base import Document, Query

PART_TERMS = 400
"""A file is found by its best part, so that a long one is not passed over."""
PART_BITS = 16
TITLE_WEIGHT = 3
MOST_TERMS = 64

_SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, stamp TEXT, published TEXT, error TEXT, document BLOB
);
CREATE VIRTUAL TABLE IF NOT EXISTS parts USING fts5(title, body, tokenize = "ascii tokenchars '_'");
"""


class FolderIndex:
    """Every method blocks, and belongs in a thread."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def contents(self) -> dict[str, tuple[str, str | None]]:
        """By file name: its stamp when it was read, and why that failed."""
        with self._connection() as db:
            return {
                name: (stamp, error)
                for name, stamp, error in db.execute("SELECT name, stamp, error FROM files")
            }

    def update(self, files: Iterable[tuple[str, str, Document | str]], gone: Iterable[str] = ()) -> None:
        """Each file is its name, its stamp, and its document or the cause of there being none."""
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            for name in gone:
                _remove(db, name)
            for name, stamp, outcome in files:
                _remove(db, name)
                if isinstance(outcome, str):
                    db.execute(
                        "INSERT INTO files (name, stamp, error) VALUES (?, ?, ?)", (name, stamp, outcome)
                    )
                else:
                    _insert(db, stamp, outcome)

    def search(self, query: Query) -> list[Document]:
        terms = list(dict.fromkeys(terms_of(query.text)))[:MOST_TERMS]
        if not terms:
            return []
        seen = set()
        documents = []
        period = (str(query.after or "0"), str(query.before or "9999"))
        with self._connection() as db:
            db.execute("BEGIN")
            for (file,) in db.execute(
                f"SELECT rowid >> {PART_BITS} FROM parts WHERE parts MATCH ? "
                f"ORDER BY bm25(parts, {TITLE_WEIGHT}, 1)",
                (" OR ".join(f'"{term}"' for term in terms),),
            ):
                if file in seen:
                    continue
                seen.add(file)
                for (packed,) in db.execute(
                    "SELECT document FROM files WHERE id = ? "
                    "AND (published IS NULL OR published BETWEEN ? AND ?)",
                    (file, *period),
                ):
                    documents.append(Document.model_validate_json(zlib.decompress(packed)))
                if len(documents) >= query.count:
                    break
        return documents

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, timeout=60)) as db, db:
                db.executescript(_SCHEMA)
                yield db
        except (sqlite3.OperationalError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise Outage(f"The index of the documents cannot be used for now: {cause}.") from None
        except sqlite3.DatabaseError:
            raise Refused(
                f"The index of the documents is damaged; delete {self._file.name} to rebuild it."
            ) from None


def _remove(db: sqlite3.Connection, name: str) -> None:
    for (file,) in db.execute("SELECT id FROM files WHERE name = ?", (name,)).fetchall():
        db.execute("DELETE FROM files WHERE id = ?", (file,))
        db.execute(
            "DELETE FROM parts WHERE rowid >= ? AND rowid < ?", (file << PART_BITS, (file + 1) << PART_BITS)
        )


def _insert(db: sqlite3.Connection, stamp: str, document: Document) -> None:
    packed = zlib.compress(document.model_dump_json().encode(), 1)
    file = db.execute(
        "INSERT INTO files (name, stamp, published, document) VALUES (?, ?, ?, ?)",
        (document.url, stamp, document.published and str(document.published), packed),
    ).lastrowid
    assert file is not None
    title = " ".join(dict.fromkeys(terms_of(f"{document.title} {Path(document.url).stem}")))
    terms = terms_of(document.text)
    db.executemany(
        "INSERT INTO parts (rowid, title, body) VALUES (?, ?, ?)",
        (
            ((file << PART_BITS) + n, title, " ".join(terms[start : start + PART_TERMS]))
            for n, start in enumerate(range(0, len(terms) or 1, PART_TERMS))
        ),
    )
