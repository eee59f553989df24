"""The list of jobs, one job, and what can be done to it."""

from datetime import UTC, datetime
from math import ceil
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from bots.console.evidence import EvidenceView
from bots.console.site import Site
from jobs.job import SERVICE
from research_core.ledger import Ledger, load_reports

PAGE_SIZE = 50
LIVE_SECONDS = 2
IDLE_SECONDS = 10
FORMATS = {"pdf": "PDF", "html": "Web page", "docx": "Word", "pptx": "Slides", "md": "Markdown"}


async def job_list(site: Site, request: Request) -> Response:
    query, jobs = request.query_params, site.store.jobs
    counts = await jobs.count_by_state()
    state = next((known for known in counts if known == query.get("state")), "")
    search = query.get("q", "").strip()[:200]
    states = [state] if state else None
    total = await jobs.count(states=states, search=search)
    pages = max(1, ceil(total / PAGE_SIZE))
    asked = query.get("page", "")[:9]
    page = min(max(int(asked), 1), pages) if asked.isdecimal() else 1

    def link(**changes: object) -> str:
        parts = {"q": search, "state": state} | changes
        return "/?" + urlencode({name: value for name, value in parts.items() if value})

    return site.page(
        request,
        "jobs",
        jobs=await jobs.find(states=states, search=search, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE),
        counts=counts,
        state=state,
        search=search,
        total=total,
        page=page,
        pages=pages,
        link_to=link,
        refresh=LIVE_SECONDS if counts["running"] else IDLE_SECONDS,
    )


async def job_page(site: Site, request: Request) -> Response:
    job = await site.job(request)
    workspace = site.store.workspace(job.id)
    ledger, reports = await Ledger.open(workspace), await load_reports(workspace)
    evidence = EvidenceView(ledger, reports)
    return site.page(
        request,
        "job",
        job=job,
        ledger=ledger,
        evidence=evidence,
        timeline=evidence.timeline(datetime.now(UTC) if job.state == "running" else job.updated_at),
        reports=reports,
        formats=FORMATS,
        instructions=await site.store.jobs.instructions(job.id),
        refresh=0 if job.finished else LIVE_SECONDS,
    )


async def source_page(site: Site, request: Request) -> Response:
    job = await site.job(request)
    ledger = await Ledger.open(site.store.workspace(job.id))
    if (source := ledger.sources.get(request.path_params["source"])) is None:
        raise HTTPException(404, "This job has no such source.")
    return site.page(
        request, "source", job=job, source=source, pieces=EvidenceView(ledger, []).marked(source)
    )


async def cancel(site: Site, request: Request) -> Response:
    job = await site.job(request)
    await site.store.jobs.cancel(job.id)
    return RedirectResponse(f"/jobs/{job.id}", 303)


async def retry(site: Site, request: Request) -> Response:
    job = await site.job(request)
    # The command that began it may be long gone, so the deployment's workers take it over.
    await site.store.jobs.retry(job.id, runner=SERVICE if job.finished else None)
    return RedirectResponse(f"/jobs/{job.id}", 303)


async def delete(site: Site, request: Request) -> Response:
    await site.store.jobs.delete((await site.job(request)).id)
    return RedirectResponse("/", 303)
