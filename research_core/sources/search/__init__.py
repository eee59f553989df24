"""Public search services, one module each."""
