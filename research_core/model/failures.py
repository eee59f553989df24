"""What a server's error means. Servers agree on little but the words they use."""

import re
from collections.abc import Collection

from research_core.errors import BadAnswer, FootnoteError, Outage, Refused
from research_core.model.settings import ModelSettings


class Failure(Exception):
    """A request that brought no answer. `status` is None when there was no reply at all."""

    def __init__(
        self,
        status: int | None,
        text: str,
        *,
        code: str = "",
        retry_after: float | None = None,
        paid: bool = False,
    ) -> None:
        super().__init__(text)
        self.status, self.text, self.retry_after = status, text, retry_after
        self.paid = paid
        """Whether the server may have done, and billed, the work."""
        self.crowded = False
        """Whether it was turned away while our other requests were being served."""
        self.adapted = False
        """Whether it taught us to ask differently."""
        self._words = f"{code} {text}"[:2000].lower()

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self._words) is not None

    def number_after(self, pattern: str) -> int | None:
        found = re.search(rf"(?:{pattern})\D{{0,12}}(\d{{3,8}})", self._words)
        return int(found[1]) if found else None

    @property
    def out_of_credit(self) -> bool:
        return self.status == 402 or self.says(
            "insufficient_quota|credit.balance|spend_limit_exceeded|usage_limit_exceeded|billing_hard_limit"
        )

    @property
    def overflow(self) -> bool:
        return self.status == 413 or self.says(
            "context.(length|size|window)|prompt is too long|maximum number of tokens|request too large"
        )

    @property
    def context(self) -> int | None:
        return self.number_after(r"maximum context length is|n_ctx|context (?:size|length of)|tokens >")

    @property
    def passing(self) -> bool:
        by_status = self.status is None or self.status in (408, 409, 429) or self.status >= 500
        return by_status and not self.out_of_credit and not self.overflow

    def rejected(self, sent: Collection[str]) -> str | None:
        """Which of the optional parts of a request the server objects to."""
        if self.status not in (400, 404, 422, 500, 501) or self.overflow:
            return None
        return next((name for name, words in _PARAMETERS.items() if name in sent and self.says(words)), None)

    def explain(self, settings: ModelSettings, model: str) -> FootnoteError:
        server = f"The model server at {settings.host}"
        if self.out_of_credit:
            return Refused(f"{server} says that the account has no credit left; add some, then retry.")
        if self.overflow:
            return BadAnswer(f"The prompt does not fit the context of {model}.")
        if self.status is None:
            return Outage(f"{server} {self.text}.", self.retry_after)
        detail = _quotable(self.text, settings)
        if self.passing:
            state = "is limiting requests" if self.status == 429 else "is failing"
            return Outage(f"{server} {state} ({self.status}: {detail}).", self.retry_after)
        if self.says("content.(filter|policy|management)|moderation|flagged"):
            return BadAnswer(f"{server} declined the prompt under its content policy.")
        if self.status == 401 or self.says("api.key"):
            return Refused(f"{server} did not accept the key; check OPENAI_API_KEY.")
        if self.says(
            r"model.{0,100}(not.found|not exist|not a valid|access)|(unknown|invalid|no such) model"
        ):
            return Refused(f"{server} does not offer the model {model}; check FOOTNOTE_MODEL.")
        if self.status in (200, 404, 405):
            return Refused(
                f"{server} does not answer as an OpenAI-compatible API; "
                "check OPENAI_BASE_URL, which usually ends in /v1."
            )
        return Refused(f"{server} refused the request ({self.status}: {detail}).")


_PARAMETERS = {
    "reasoning_effort": "reasoning.effort|support thinking",
    "response_format": "response.format|schema|grammar|structured.output",
    "stream_options": "stream_options|include_usage",
    "stream": "stream",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_completion_tokens",
    "system": "system.{0,20}(role|message|prompt)|'system'|developer instruction|roles must alternate",
}


def _quotable(text: str, settings: ModelSettings) -> str:
    if settings.openai_api_key:
        text = text.replace(settings.openai_api_key.get_secret_value(), "[key]")
    return " ".join(re.sub(r"<[^<>]*>", " ", text[:2000]).split())[:200].rstrip(".") or "no reason given"
