"""One module for each energy."""
