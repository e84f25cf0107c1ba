"""The views of Compare mode."""
