"""Bytes in, text out. `reader.Reader` is the way in; the rest runs in its helper processes."""
