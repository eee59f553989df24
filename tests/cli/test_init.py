import stat
from pathlib import Path

from dotenv import dotenv_values

ENV = Path(".env")


def answers(*lines):
    return "".join(f"{line}\n" for line in lines)


def test_a_whole_set_up(footnote):
    model, search = ("sk-a#b'c", "", ""), ("Brave", "brave-key")
    slack, telegram = ("y", "wrong", "xoxb-1", "xapp-1"), ("12:ab", "7, 8")
    result = footnote("init", stdin=answers(*model, *search, *slack, *telegram, "7", "0", "1.50"))
    assert dotenv_values(ENV) == {
        "OPENAI_API_KEY": "sk-a#b'c",
        "BRAVE_API_KEY": "brave-key",
        "SLACK_BOT_TOKEN": "xoxb-1",
        "SLACK_APP_TOKEN": "xapp-1",
        "TELEGRAM_BOT_TOKEN": "12:ab",
        "FOOTNOTE_TELEGRAM_USERS": "7, 8",
        "FOOTNOTE_ADMINS": "7",
        "FOOTNOTE_MAX_USD": "1.50",
    }
    assert stat.S_IMODE(ENV.stat().st_mode) == 0o600
    assert result.status == 0 and "app_mentions:read" in result.out
    assert "starts with xoxb-" in result.out and "above zero" in result.out


def test_what_was_there_is_kept_and_secrets_are_not_shown(footnote):
    ENV.write_text("# mine\nOPENAI_API_KEY=sk-old\nOPENAI_BASE_URL=http://old/v1\nFOOTNOTE_MODEL=a\nOTHER=1")
    ENV.chmod(0o644)
    result = footnote("init", stdin=answers("", "-", "b"))
    assert ENV.read_text() == "# mine\nOPENAI_API_KEY=sk-old\nFOOTNOTE_MODEL=b\nOTHER=1"
    assert "sk-old" not in result.out and "[http://old/v1]" in result.out
    assert result.status == 0 and stat.S_IMODE(ENV.stat().st_mode) == 0o600
