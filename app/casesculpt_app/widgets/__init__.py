"""What the modes share: map, bars, timeline, theme."""
