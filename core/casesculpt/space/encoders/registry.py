"""The encoders by name. Light to import."""

from dataclasses import dataclass

from casesculpt.choices import Registered

PRETRAINED = "pretrained"
"""Stands for the model that is listed for the kind of data."""


@dataclass(frozen=True, eq=False)
class RegisteredEncoder(Registered):
    kind: str = "text"

    @property
    def source(self) -> str | None:
        """A pretrained model's name on the hub."""
        return self.fixed.get("source")


# The first of each kind is its default.
ENCODERS = {
    "ngrams": RegisteredEncoder(
        "Spelling",
        "Texts are alike if they share runs of letters: character n-grams. Any language, and no download.",
        "space.encoders.ngrams.NGrams",
    ),
    "minilm": RegisteredEncoder(
        "Meaning (MiniLM)",
        "A small pretrained model, for English. It is downloaded once, and runs on this computer.",
        "space.encoders.sentences.SentenceModel",
        {"source": "Xenova/all-MiniLM-L6-v2"},
    ),
    "pixels": RegisteredEncoder(
        "Pixels",
        "Pictures are alike if they have the same colours in the same places. Good for digits and symbols.",
        "space.encoders.pixels.Pixels",
        kind="picture",
    ),
    "dinov2": RegisteredEncoder(
        "Subject (DINOv2)",
        "A small pretrained model, for photographs. It is downloaded once, and runs on this computer.",
        "space.encoders.photographs.PictureModel",
        {"source": "facebook/dinov2-small"},
        kind="picture",
    ),
    "given": RegisteredEncoder(
        "As given", "Your own vectors.", "space.encoders.base.OwnVectors", kind="vector"
    ),
}


def encoders_for(kind: str) -> dict[str, RegisteredEncoder]:
    return {name: entry for name, entry in ENCODERS.items() if entry.kind == kind}


def listed_name(kind: str, asked: str | None) -> str | None:
    """The name in `ENCODERS` of what is asked for; None for another model."""
    for name, entry in encoders_for(kind).items():
        if not asked or asked.lower() in (name, entry.source and PRETRAINED) or asked == entry.source:
            return name
    return None
