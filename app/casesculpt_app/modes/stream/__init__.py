"""The views of Stream mode."""
