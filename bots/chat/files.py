from research_core.errors import Unreadable

MAX_DOWNLOAD_MB = 20


def check_size(name: str, size: int | None) -> None:
    if size and size > MAX_DOWNLOAD_MB * 1024 * 1024:
        raise Unreadable(f"{name} is larger than {MAX_DOWNLOAD_MB} MB, the most that can be read from chat.")
