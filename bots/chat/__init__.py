"""What the Slack and Telegram adapters share."""
