"""Protocols that compare selectors, and their tables."""
