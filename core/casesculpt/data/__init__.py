"""What a table means: its features, its target, its splits; and the built-in sets."""
