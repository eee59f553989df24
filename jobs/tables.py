"""The schema. A change here needs a migration in `migrations/versions`, and a new `REVISION`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
)

from jobs.columns import Instant, Json, Words
from jobs.messages import Incoming, Outgoing
from research_core.brief import Brief, Limits
from research_core.requester import Instruction, Progress, Question
from research_core.usage import Usage

REVISION = "0001"
metadata = MetaData()


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _key(name: str, kind: Any = Words) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _job(**options: Any) -> Column[Any]:
    return Column("job", Words, ForeignKey("jobs.id", ondelete="CASCADE"), **options)


def _lease() -> list[Column[Any]]:
    return [
        Column("owner", Words),
        Column("lease_until", Instant),
        _required("fence", Integer, default=0),
    ]


def _lanes(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        _key("id", BigInteger().with_variant(Integer, "sqlite")),
        _required("platform", Words),
        _required("chat", Words),
        _required("thread", Words),
        _required("urgent", Boolean, default=False),
        _required("yields", Boolean, default=False),
        _required("created_at", Instant),
        _required("due_at", Instant),
        _required("tries", Integer, default=0),
        _required("faults", Integer, default=0),
        *_lease(),
        *columns,
        sqlite_autoincrement=True,  # A reused id would let a stale lease match a new row.
    )


jobs = Table(
    "jobs",
    metadata,
    _key("id"),
    _required("name", Words, unique=True),
    _required("state", Words),
    _required("runner", Words),
    _required("requester", Words),
    _required("requester_name", Words),
    _required("payer", Words),
    Column("platform", Words),
    Column("chat", Words),
    Column("thread", Words),
    _required("created_at", Instant),
    _required("updated_at", Instant),
    _required("queued_at", Instant),
    Column("due_at", Instant),
    Column("place", Integer),
    *_lease(),
    _required("run", Integer, default=1),
    _required("quiet", Boolean, default=False),
    _required("crashes", Integer, default=0),
    _required("milestone", Integer, default=0),
    _required("pauses", Integer, default=0),
    Column("paused_at", Instant),
    _required("refused", Boolean, default=False),
    _required("instructed", Integer, default=0),
    _required("heard", Integer, default=0),
    _required("delivered", Integer, default=0),
    Column("answer_by", Instant),
    # Long values go last: SQLite reads a row only as far as it must.
    _required("search", Words),
    Column("error", Words),
    Column("question", Json(Question)),
    _required("answers", Json(dict[str, str])),
    _required("usage", Json(Usage)),
    Column("progress", Json(Progress)),
    _required("brief", Json(Brief)),
    Index("jobs_by_state", "state", "due_at"),
    Index("jobs_by_age", "created_at"),
    Index("jobs_by_address", "platform", "chat", "thread", "created_at"),
    Index("jobs_by_requester", "requester", "created_at"),
)

instructions = Table(
    "instructions",
    metadata,
    _job(primary_key=True),
    _key("n", Integer),
    _required("instruction", Json(Instruction)),
)

records = Table("records", metadata, _job(primary_key=True), _key("key"), _required("value", Words))

files = Table(
    "files", metadata, _key("key"), _required("created_at", Instant), _required("content", LargeBinary)
)

job_files = Table(
    "job_files", metadata, _job(primary_key=True), _key("file"), Index("job_files_by_file", "file")
)

watches = Table(
    "watches",
    metadata,
    _job(primary_key=True),
    _required("owner", Words),
    _required("every_seconds", Double),
    _required("due_at", Instant, index=True),
    _required("allowance", Json(Limits)),
)

spend = Table(
    "spend",
    metadata,
    _key("day", Date),
    _key("payer"),
    _key("model"),
    _required("calls", BigInteger),
    _required("tokens", BigInteger),
    _required("usd", Double),
)

inbox = _lanes("inbox", _required("message", Json(Incoming)))

seen = Table(
    "seen",
    metadata,
    _key("platform"),
    _key("chat"),
    _key("message_id"),
    _required("created_at", Instant, index=True),
)

outbox = _lanes(
    "outbox",
    _job(index=True),
    Column("run", Integer),
    _required("parts_sent", Integer, default=0),
    _required("message", Json(Outgoing)),
)

sent = Table(
    "sent",
    metadata,
    _key("platform"),
    _key("chat"),
    _key("message_id"),
    _job(nullable=False, index=True),
    Column("run", Integer),
)

conversations = Table(
    "conversations",
    metadata,
    _key("platform"),
    _key("chat"),
    _key("thread"),
    _required("updated_at", Instant),
    _required("state", Json(Any)),
)

values = Table("kept_values", metadata, _key("key"), _required("value", Json(Any)))
