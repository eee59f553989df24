"""Calls to any OpenAI-compatible server: `client.Model` is the way in."""
