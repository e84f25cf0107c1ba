"""The views of Compress mode."""
