"""What can go wrong. Each message is one sentence that names the cause and is safe to show in chat."""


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
