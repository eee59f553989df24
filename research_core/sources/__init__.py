"""Places to search and fetch from, each behind the `Source` interface."""
