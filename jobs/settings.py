from pathlib import Path

from pydantic import Field, SecretStr, field_validator

from research_core.settings import Settings


class JobSettings(Settings):
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    footnote_home: Path = Field(default_factory=lambda: Path.home() / ".footnote")
    footnote_worker_jobs: int | None = Field(None, ge=1)
    """Jobs that one worker runs at once."""
    footnote_user_jobs: int = Field(3, ge=1)
    """Jobs from chat that one user has running at once; the rest queue."""
    footnote_answer_hours: float = Field(72, gt=0, le=24 * 365)
    """How long a question waits. The reminder comes half-way."""
    footnote_outage_hours: float = Field(24, gt=0, le=24 * 365)
    """How long a job keeps trying through an outage."""
    footnote_lease_seconds: float = Field(10, ge=1, le=3600)
    footnote_drain_seconds: float = Field(8, ge=0, le=3600)
    """How long a stopping service waits for model calls under way. Docker kills it after 10 seconds."""
    footnote_retention_days: float | None = Field(None, gt=0, le=36_500)

    @field_validator("footnote_home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()
