from starlette.exceptions import HTTPException
from starlette.requests import Request

MAX_BODY_BYTES = 1024 * 1024


async def read_body(request: Request) -> bytes:
    """Anyone can post to a webhook, so its size is capped before anything else."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413)
    return bytes(body)
