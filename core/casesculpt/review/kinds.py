"""The reasons to look at a row. Light to import."""

KINDS = {"label": "Suspect label", "copies": "Copies disagree", "stray": "Unlike any other"}
NUMBER_KINDS = KINDS | {"label": "Suspect value"}
