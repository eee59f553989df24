"""The console's routes, and who may use each."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from http import HTTPStatus
from re import fullmatch
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from bots.console import downloads, health, job_pages, overview
from bots.console.guard import COOKIE, SafeHeaders, form_of
from bots.console.site import Site
from jobs.errors import NoSuchJob, StoreDown
from research_core.errors import FootnoteError

Page = Callable[[Site, Request], Awaitable[Response]]


def build_app(site: Site, webhooks: Sequence[BaseRoute] = ()) -> Starlette:
    def public(path: str, page: Page, method: str = "GET") -> Route:
        return Route(path, partial(page, site), methods=[method])

    def private(path: str, page: Page, method: str = "GET") -> Route:
        async def guarded(request: Request) -> Response:
            await site.guard.admit(request)
            return await page(site, request)

        return Route(path, guarded, methods=[method])

    routes = [
        *webhooks,
        Mount("/static", StaticFiles(packages=[("bots.console", "static")])),
        public("/healthz", health.healthz),
        public("/metrics", health.metrics),
        public("/login", _login_form),
        public("/login", _login, "POST"),
        private("/logout", _logout, "POST"),
        private("/", job_pages.job_list),
        private("/jobs/{job}", job_pages.job_page),
        private("/jobs/{job}/sources/{source}", job_pages.source_page),
        private("/jobs/{job}/reports/{report:int}", downloads.read_report),
        private("/jobs/{job}/reports/{report:int}/{format}", downloads.report_file),
        private("/jobs/{job}/workspace.zip", downloads.workspace),
        private("/jobs/{job}/cancel", job_pages.cancel, "POST"),
        private("/jobs/{job}/retry", job_pages.retry, "POST"),
        private("/jobs/{job}/delete", job_pages.delete, "POST"),
        private("/spend", overview.spend),
        private("/watches", overview.watches),
        private("/watches/{job}/stop", overview.stop_watch, "POST"),
        private("/setup", overview.setup),
    ]
    explain = partial(_explain, site)
    handlers: Mapping[Any, Any] = {HTTPException: explain, FootnoteError: explain}
    return Starlette(routes=routes, middleware=[Middleware(SafeHeaders)], exception_handlers=handlers)


async def _login_form(site: Site, request: Request) -> Response:
    return site.page(request, "login", next=request.query_params.get("next", "/"), refused=False)


async def _login(site: Site, request: Request) -> Response:
    form = await form_of(request)
    # Only a path of our own, or a link to the login page could send someone anywhere.
    back = form["next"] if fullmatch(r"(/[\w.-]+)+", form.get("next", "")) else "/"
    if not site.guard.accepts(form.get("token", "").strip()):
        return site.page(request, "login", status=401, next=back, refused=True)
    response = RedirectResponse(back, 303)
    site.guard.sign_in(request, response)
    return response


async def _logout(_site: Site, _request: Request) -> Response:
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response


async def _explain(site: Site, request: Request, error: HTTPException | FootnoteError) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, reason, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, StoreDown):
        # A webhook's caller may see this page, and the cause names the database's host.
        status, reason = 503, "The database is not available; `footnote doctor` says why."
    else:
        status, reason = 404 if isinstance(error, NoSuchJob) else 409, str(error)
    response = site.page(request, "error", status=status, heading=HTTPStatus(status).phrase, reason=reason)
    response.headers.update(headers or {})
    return response
