"""A job's workspace as one file, for a chat or the console."""

import asyncio
import io
import zipfile
from collections.abc import Mapping

from jobs.job import Job
from jobs.store import Store
from research_core.export import export_files


async def workspace_zip(store: Store, job: Job) -> tuple[str, bytes]:
    """Its name and content."""
    files = await export_files(store.workspace(job.id))
    return f"{job.name}.zip", await asyncio.to_thread(_zipped, files)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as written:
        for path, content in files.items():
            written.writestr(path, content)
    return archive.getvalue()
