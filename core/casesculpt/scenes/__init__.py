"""What to draw at one moment: marks, regions, bars and words, with no Qt."""
