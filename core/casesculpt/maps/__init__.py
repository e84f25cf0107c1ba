"""Projections and decision maps."""
