"""The pages about the whole deployment."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from bots.console.site import Site

PERIODS = ("7", "30", "90", "365")


async def spend(site: Site, request: Request) -> Response:
    asked = request.query_params.get("days", "")
    days = int(asked if asked in PERIODS else 30)
    spending = site.store.spending
    return site.page(
        request,
        "spend",
        days=days,
        periods=PERIODS,
        today=await spending.today(),
        by_day=await spending.by("day", days=days),
        by_user=await spending.by("user", days=days),
        by_model=await spending.by("model", days=days),
    )


async def watches(site: Site, request: Request) -> Response:
    return site.page(request, "watches", watches=await site.store.watches.find())


async def stop_watch(site: Site, request: Request) -> Response:
    await site.store.watches.stop((await site.job(request)).id)
    return RedirectResponse("/watches", 303)


async def setup(site: Site, request: Request) -> Response:
    return site.page(request, "setup", in_force=site.in_force)
