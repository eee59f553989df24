"""One module per stage of the method."""
