"""Reports and workspaces as files."""

import asyncio
from typing import get_args
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from bots.archive import workspace_zip
from bots.console.site import Site
from research_core.brief import Format
from research_core.ledger import load_reports
from research_core.report.render import Rendered, render

# The report brings its own style and script. The sandbox gives it no origin, so it cannot act as the console.
REPORT_POLICY = (
    "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox; default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; font-src data:; "
    "frame-ancestors 'none'"
)


async def read_report(site: Site, request: Request) -> Response:
    rendered = await _rendered(site, request, "html")
    return HTMLResponse(rendered.content, headers={"Content-Security-Policy": REPORT_POLICY})


async def report_file(site: Site, request: Request) -> Response:
    if (format := request.path_params["format"]) not in get_args(Format):
        raise HTTPException(404, "There is no such format.")
    rendered = await _rendered(site, request, format)
    return _attachment(rendered.name, rendered.content)


async def workspace(site: Site, request: Request) -> Response:
    return _attachment(*await workspace_zip(site.store, await site.job(request)))


async def _rendered(site: Site, request: Request, format: Format) -> Rendered:
    job = await site.job(request)
    reports = await load_reports(site.store.workspace(job.id))
    if (index := request.path_params["report"]) >= len(reports):
        raise HTTPException(404, "This job has no such report.")
    return await asyncio.to_thread(render, reports[index], format, job.brief.style)


def _attachment(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name)}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )
