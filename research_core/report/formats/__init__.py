"""One module per format, named by its extension, with `write(layout, design)` and `read_back(content)`."""
