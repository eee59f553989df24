"""Fetching a shared file without sending the token anywhere but to Slack."""

from yarl import URL

from bots.chat.files import check_size
from bots.slack.api import FILE, Api
from jobs.messages import Attachment
from research_core.errors import Outage, Refused, Unreadable

_FILE_ORIGINS = {("https", "files.slack.com", 443), ("https", "files.slack-gov.com", 443)}


async def download(api: Api, attachment: Attachment) -> bytes:
    name = attachment.name
    check_size(name, attachment.size)
    try:
        async with api.call(FILE) as client:
            file = (await client.files_info(file=attachment.handle))["file"]
    except Refused as error:
        raise Unreadable(f"{name} could not be downloaded: {error}") from None
    url = URL(file.get("url_private_download") or "")
    if (url.scheme, url.host, url.port) not in {*_FILE_ORIGINS, (api.url.scheme, api.url.host, api.url.port)}:
        raise Unreadable(f"{name} is kept outside Slack; upload the file itself.")

    headers = {"Authorization": f"Bearer {api.client.token}"}
    async with api.call(FILE), api.session.get(url, headers=headers, allow_redirects=False) as response:
        if response.status == 429 or response.status >= 500:
            raise Outage(f"Slack is failing for now ({response.status}).")
        content = bytearray()
        async for chunk in response.content.iter_any():
            content += chunk
            check_size(name, len(content))
    # The sign-in page comes with status 200. Only its length tells it from a shared HTML file.
    is_sign_in_page = response.content_type == "text/html" and len(content) != file.get("size")
    if response.status != 200 or is_sign_in_page:
        raise Unreadable(f"Slack would not hand over {name}; check that the app has the scope files:read.")
    return bytes(content)
