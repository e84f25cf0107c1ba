"""What is loaded, set, selected and playing: signals, no widgets."""
