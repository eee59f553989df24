"""Stored jobs for the console to show."""

from datetime import UTC, date, datetime, timedelta

from jobs.messages import Address
from research_core.brief import Brief, Limits
from research_core.ledger import Appraisal, Claim, Dropped, Evidence, Ledger, Moment, Note, StoredSource
from research_core.report.model import Citation, Finding, Reference, Report, Sentence
from research_core.requester import Progress
from research_core.sources.base import Document
from research_core.usage import Spend, Usage

ENGLISH = {
    "question": "Compare how PostgreSQL and SQLite handle concurrent writers, and pick one for a queue",
    "title": "Write-Ahead Logging",
    "filler": "The log is kept beside the database, and a checkpoint moves its pages back. ",
    "quote": "There can be only one writer at a time, and readers do not block it.",
    "claim": "SQLite in WAL mode allows one writer at a time, while readers go on unblocked.",
    "language": "en",
}
CHINESE = {
    "question": "比较 PostgreSQL 与 SQLite 如何处理并发写入，并为多租户任务队列推荐其中一个",
    "title": "预写式日志（WAL）",
    "filler": "日志保存在数据库旁边，检查点会把其中的页面写回主文件。",
    "quote": "同一时刻只能有一个写入者，而读取不会阻塞写入。",
    "claim": "SQLite 在 WAL 模式下同一时刻只允许一个写入者，读取不受影响。",
    "language": "zh",
}
MARKUP = '<script>document.title="ran"</script><img src=x onerror="document.title=1">{{ 7*7 }} [x](//e.test)'
HOSTILE = dict.fromkeys(ENGLISH, MARKUP) | {"language": "en"}
STAGES = {"planning": 0, "collecting": 4, "verifying": 25, "analysing": 33, "writing": 39, "checking": 50}
USAGE = Usage(
    seconds=58,
    lines=[
        Spend(stage="planning", model="large", calls=1, tokens_in=2100, tokens_out=420, usd=0.011),
        Spend(stage="collecting", model="web", tool_calls=9, usd=0.045),
        Spend(stage="collecting", model="small", calls=16, tokens_in=61_000, tokens_out=5200, usd=0.032),
        Spend(stage="writing", model="large", calls=6, tokens_in=24_000, tokens_out=3100, usd=0.114),
    ],
)


async def change(store, job, **changes):
    async with store.jobs.holding(job.id) as held:
        return await store.jobs.change(held, **changes)


async def researched(store, words=ENGLISH, *, state="succeeded", sources=4, claims=6, filler=6, url=None):
    """A job with a whole ledger and one report."""
    brief = Brief(question=words["question"], purpose=words["title"], criteria=[words["claim"]], words=1200)
    address = Address(platform="slack", chat="C1", thread="1.2")
    job = await store.jobs.create(brief, requester="slack:U1", requester_name=words["title"], address=address)
    ledger, before, quote = Ledger(store.workspace(job.id)), words["filler"] * filler, words["quote"]
    began, day = datetime.now(UTC) - timedelta(seconds=58), date(2026, 3, 2)
    documents = {
        f"s{n}": Document(
            url=url or f"https://docs{n}.example.org/wal",
            title=words["title"],
            text=before + quote + before,
            published=day if n % 2 else None,
        )
        for n in range(1, sources + 1)
    }

    def evidence(n, stance="supports"):
        span = {"start": len(before), "end": len(before + quote)}
        return Evidence(source=f"s{n % sources + 1}", quote=quote, stance=stance, **span)

    more = [[], [evidence(1)], [evidence(2, "contradicts")]]
    citation = Citation(n=1, claim="c1", label="single-source", quotes=[quote])
    sentence = Sentence(text=words["claim"], citations=[citation])
    first = documents["s1"]
    report = Report(
        title=words["question"],
        language=words["language"],
        written=day,
        summary=[sentence],
        findings=[Finding(sentence=sentence, confidence="high")],
        references=[
            Reference(n=1, source="s1", title=first.title, url=first.url, grade="primary", fetched=day)
        ],
    )
    await ledger.save(
        *(
            StoredSource(id=id, document=d, fetched=day, origin=f"{id}.example.org")
            for id, d in documents.items()
        ),
        Appraisal(id="s1", grade="primary"),
        *(
            Claim(
                id=f"c{n + 1}",
                text=words["claim"],
                importance="central",
                evidence=[evidence(n), *more[n % 3]],
                angle=words["title"],
                borne_out=True,
            )
            for n in range(claims)
        ),
        Dropped(id="d1", kind="sentence", what=words["quote"], reason="Its figure is not in the evidence."),
        Note(id="plan.md", text=f"## {words['title']}\n\n- {words['claim']}\n- {words['filler']}"),
        Note(id="verification.md", text=f"# Verification\n\n{words['claim']}"),
        *(Moment(id=f"m{at}", stage=stage, at=began + timedelta(seconds=at)) for stage, at in STAGES.items()),
        along={"report/0001": report.model_dump_json()},
    )
    await store.spending.record("slack:U1", USAGE)
    progress = Progress(stage="checking", angles=[words["title"]], limits=Limits(usd=2, tokens=300_000))
    return await change(store, job, state=state, usage=USAGE, progress=progress)
