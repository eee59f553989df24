"""Turning a model's prose into checked sentences."""
