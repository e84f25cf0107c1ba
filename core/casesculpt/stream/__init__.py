"""Choosing cases from a stream, in one pass."""
