"""Views as pictures and films."""
