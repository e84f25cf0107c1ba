"""Lessons and games, with no Qt."""
