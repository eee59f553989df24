"""Who may see the console: a token, traded for a signed cookie, and proof that an action is meant."""

import hmac
import time
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "footnote_console"
LOGIN_SECONDS = 30 * 24 * 3600
MAX_FORM_BYTES = 4096
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Keeps no state, so logins hold across restarts and processes, and end when the token changes."""

    def __init__(self, token: str) -> None:
        self._token = token

    def accepts(self, token: str) -> bool:
        return _same(token, self._token)

    def sign_in(self, request: Request, response: Response) -> None:
        expires = str(int(time.time()) + LOGIN_SECONDS)
        response.set_cookie(
            COOKIE,
            f"{expires}.{self._sign('login', expires)}",
            max_age=LOGIN_SECONDS,
            httponly=True,
            samesite="lax",
            secure=request.headers.get("x-forwarded-proto", request.url.scheme) == "https",
        )

    def proof(self, request: Request) -> str:
        """What this login's forms carry; another site cannot know it."""
        return self._sign("form", request.cookies.get(COOKIE, ""))

    async def admit(self, request: Request) -> None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.accepts(bearer):
            return
        expires, _, signature = request.cookies.get(COOKIE, "").partition(".")
        if not (_same(signature, self._sign("login", expires)) and int(expires) > time.time()):
            back = quote(request.url.path if request.method == "GET" else "/")
            raise HTTPException(303, headers={"Location": f"/login?next={back}"})
        if request.method == "POST" and not _same(
            (await form_of(request)).get("proof", ""), self.proof(request)
        ):
            raise HTTPException(403, "That form is not from this login. Reload the page and try again.")

    def _sign(self, purpose: str, text: str) -> str:
        return hmac.new(self._token.encode(), f"{purpose}:{text}".encode(), "sha256").hexdigest()


async def form_of(request: Request) -> dict[str, str]:
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise HTTPException(403, "Another site sent that request.")
    form = await request.form(max_files=0, max_fields=8, max_part_size=MAX_FORM_BYTES)
    return {name: value for name, value in form.items() if isinstance(value, str)}


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


class SafeHeaders:
    """Adds each of `HEADERS` to the responses that do not set it themselves."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, send_with_headers)
