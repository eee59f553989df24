"""The checked report, and its formats."""
