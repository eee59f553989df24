"""What every page is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import HTMLResponse

from bots.console.guard import Guard
from bots.console.templating import templates
from bots.conversation.platform import Platform
from jobs.job import Job
from jobs.store import Store

InForce = Mapping[str, Sequence[tuple[str, str]]]
"""Under each heading, names with their descriptions."""


@dataclass(frozen=True)
class Site:
    store: Store
    guard: Guard
    platforms: Sequence[Platform] = ()
    in_force: InForce = field(default_factory=dict)

    def page(self, request: Request, name: str, *, status: int = 200, **values: object) -> HTMLResponse:
        html = templates.get_template(f"{name}.html").render(
            here=request.url.path, proof=self.guard.proof(request), thread_link=self._thread_link, **values
        )
        return HTMLResponse(html, status)

    async def job(self, request: Request) -> Job:
        return await self.store.jobs.require(request.path_params["job"])

    def _thread_link(self, job: Job) -> str | None:
        for platform in self.platforms:
            if job.address and job.address.platform == platform.name:
                return platform.link(job.address)
        return None
