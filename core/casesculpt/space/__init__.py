"""Everything from a raw row to a distance, and the search for neighbours by it."""
