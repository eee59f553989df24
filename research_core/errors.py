"""What can go wrong. Each message is one sentence that names the cause and is safe to show in chat."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class FootnoteError(Exception):
    """A failure that trying again unchanged will not mend."""


class Outage(FootnoteError):
    """A service is down or rate-limited for now; the same request may work later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(FootnoteError):
    """A service turned us away: a bad key, no credit or an unknown model. An operator must act."""


class Unreadable(FootnoteError):
    """One page or file cannot be a source."""


class NeedsLogin(Unreadable):
    """The page is behind a login or paywall."""


class BadAnswer(FootnoteError):
    """The model gave nothing usable within its retries."""


class OverBudget(FootnoteError):
    """A unit of work would pass one of the job's limits."""


class NothingFound(FootnoteError):
    """Search worked, and nothing it found can be used."""


def first_fault(error: "ValidationError") -> tuple[list[str], str]:
    """The path to the first faulty value, and why. Pydantic's own message repeats it, secret or not."""
    first = error.errors()[0]
    return [str(part) for part in first["loc"]], first["msg"].removeprefix("Value error, ")
