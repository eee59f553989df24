"""Daily spend limits, per user and per deployment. A running job counts at its cap until it ends."""

from datetime import timedelta

from bots.conversation.settings import ChatSettings
from bots.conversation.state import now
from jobs.job import SERVICE, Job
from jobs.store import Store
from research_core.brief import Limits
from research_core.budget import limits_for
from research_core.toolkit import Toolkit

_LEAST_TOKENS, _LEAST_USD = 5_000, 0.01
_MOST_JOBS = 10_000
_ABANDONED = timedelta(minutes=15)


class LimitReached(Exception):
    """Its argument is the catalogue's key for whose limit it is."""


class DailyLimits:
    def __init__(self, store: Store, toolkit: Toolkit) -> None:
        self._store = store
        self._toolkit = toolkit
        self._settings = ChatSettings.load()

    @property
    def priced(self) -> bool:
        model = self._toolkit.model
        return model is None or model.usd(1, 1) is not None

    async def fit(self, user: str, wanted: Limits) -> Limits:
        """The limits, lowered to what is left of today's. Raises `LimitReached`."""
        settings = self._settings
        active = await self._holding(user) if self._toolkit.model else []
        for key, payer, tokens, usd in (
            ("user_limit", user, settings.footnote_user_daily_tokens, settings.footnote_user_daily_usd),
            ("team_limit", None, settings.footnote_daily_tokens, settings.footnote_daily_usd),
        ):
            spent = await self._store.spending.today(payer)
            held = [self.left(job) for job in active if payer in (None, job.payer)]
            tokens -= spent.tokens + sum(tokens for tokens, _ in held)
            usd -= spent.usd + (sum(usd for _, usd in held) if self.priced else 0)
            if tokens < _LEAST_TOKENS or usd < _LEAST_USD:
                raise LimitReached(key)
            lowered = {"tokens": min(wanted.tokens or tokens, tokens), "usd": min(wanted.usd or usd, usd)}
            wanted = wanted.model_copy(update=lowered)
        return wanted

    async def may_spend(self, user: str, allowance: Limits) -> bool:
        try:
            fitted = await self.fit(user, allowance)
        except LimitReached:
            return False
        return (fitted.tokens or 0) >= (allowance.tokens or 0) and (fitted.usd or 0) >= (allowance.usd or 0)

    async def _holding(self, user: str) -> list[Job]:
        """Other people's questions may wait for days, and the job of a closed command for ever."""
        find = self._store.jobs.find
        jobs = await find(states=("queued", "running", "paused"), limit=_MOST_JOBS)
        jobs += await find(requester=user, states=("waiting_on_user",), limit=_MOST_JOBS)
        return [job for job in jobs if job.runner == SERVICE or job.updated_at > now() - _ABANDONED]

    def left(self, job: Job) -> tuple[int, float]:
        """The tokens and dollars that the job may still spend."""
        if job.progress and job.progress.limits.tokens and job.progress.limits.usd:
            cap = job.progress.limits
            return max(0, (cap.tokens or 0) - job.usage.tokens), max(0, (cap.usd or 0) - job.usage.usd)
        cap = limits_for(job.brief, self._toolkit.limits)
        return cap.tokens or 0, cap.usd or 0
