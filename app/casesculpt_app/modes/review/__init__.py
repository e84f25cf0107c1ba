"""Review mode."""
