"""Who may use the bot, and how much they may send and spend."""

from pydantic import Field

from research_core.brief import MAX_QUESTION_CHARS
from research_core.settings import CommaList, Settings

MAX_MESSAGE_CHARS = MAX_QUESTION_CHARS
MAX_MATERIALS = 20


class ChatSettings(Settings):
    footnote_admins: CommaList = Field(default_factory=list)
    footnote_telegram_users: CommaList = Field(default_factory=list)
    footnote_slack_users: CommaList = Field(default_factory=list)
    """Guests and outside users; full members need no listing."""
    footnote_messages_per_minute: int = Field(30, ge=1)
    footnote_max_attachment_mb: int = Field(20, ge=1, le=50)
    footnote_user_daily_usd: float = Field(20, gt=0, allow_inf_nan=False)
    footnote_daily_usd: float = Field(100, gt=0, allow_inf_nan=False)
    footnote_user_daily_tokens: int = Field(20_000_000, gt=0)
    footnote_daily_tokens: int = Field(200_000_000, gt=0)
