"""Guided demos, played in the real window."""
