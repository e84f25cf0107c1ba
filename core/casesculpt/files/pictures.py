"""Picture files: one upright RGB picture from each, and the little that is kept of it."""

import os
import warnings
from contextlib import nullcontext
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from PIL import Image, ImageOps

from casesculpt.arrays import Array
from casesculpt.errors import InputError, cause_of
from casesculpt.files.limits import MAX_PICTURE_BYTES, MAX_PIXELS
from casesculpt.words import count, listed
from casesculpt.work import in_parallel

SIDE = 16
"""Of the square that stands for a picture's pixels."""
DIGEST = 16
_THUMBNAIL, _LOSSLESS_UP_TO = 128, 48
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "PPM")  # Others would run outside programs.
_HUGE = f"over {MAX_PIXELS // 10**6} megapixels"
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, ArithmeticError)
_BATCH = 32
# One of these can take a gigabyte to decode, so the cores take turns.
_MANY_PIXELS, _TURN = 16_000_000, Lock()


class Glance(NamedTuple):
    """An unreadable picture has a `fault`, a digest of zeros and no thumbnail."""

    digest: bytes = bytes(DIGEST)
    pixels: bytes = bytes(SIDE * SIDE * 3)
    thumbnail: bytes = b""
    fault: str = ""


def located(folder: str | None, cell: str) -> str:
    """A cell's path, which is taken from its table's folder, and may have been typed on Windows."""
    typed = os.path.expanduser(cell.strip())
    if os.path.exists(path := os.path.join(folder or "", typed)):
        return path
    # A Mac may store an accent apart from its letter, which to other systems is another name.
    paths = [os.path.join(folder or "", normalize(form, typed.replace("\\", "/"))) for form in ("NFC", "NFD")]
    return next(filter(os.path.exists, paths), paths[0])


def file_bytes(path: str) -> bytes:
    """An InputError names only the fault, for the caller to put beside the picture's name."""
    if not os.path.isfile(path):
        raise InputError("not found")
    try:
        if os.path.getsize(path) > MAX_PICTURE_BYTES:
            raise InputError(f"over {MAX_PICTURE_BYTES // 10**6} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(cause_of(error).lower()) from error


def digest_of(raw: bytes) -> bytes:
    return blake2b(raw, digest_size=DIGEST).digest()


def upright(raw: bytes, side: int) -> Image.Image:
    """Turned as its EXIF says, in RGB. A large JPEG is decoded only as finely as this side needs."""
    try:
        picture = Image.open(BytesIO(raw), formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise InputError(_HUGE)
        picture.draft(None, (side, side))
        with _TURN if picture.width * picture.height > _MANY_PIXELS else nullcontext():
            ImageOps.exif_transpose(picture, in_place=True)
            return _in_rgb(picture)
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(_HUGE) from error
    except _DAMAGE as error:
        raise InputError("damaged, or in a format that is not read") from error


def _in_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow would clip 16 bits, not scale them.
        values = np.nan_to_num(np.asarray(picture, np.float32))
        full = next((top for top in (1, 255) if values.max() <= top), 65535)
        picture = Image.fromarray((values * (255 / full)).clip(0, 255).round().astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    light, alpha = picture.convert("LA").split()
    hidden = light.point(lambda value: 255 * (value < 250))
    # On white, as viewers show it; but a white drawing would vanish there.
    is_white = not Image.composite(hidden, Image.new("L", picture.size), alpha).getbbox()
    return Image.alpha_composite(
        Image.new("RGBA", picture.size, "black" if is_white else "white"), picture
    ).convert("RGB")


def glance_at(path: str) -> Glance:
    try:
        picture = upright(raw := file_bytes(path), _THUMBNAIL)
    except InputError as error:
        return Glance(fault=str(error))
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    thumbnail = BytesIO()
    if max(picture.size) <= _LOSSLESS_UP_TO:
        picture.save(thumbnail, "PNG", compress_level=1, icc_profile=None)
    else:
        picture.save(thumbnail, "JPEG", quality=85, comment=b"")
    pixels = picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()
    return Glance(digest_of(raw), pixels, thumbnail.getvalue())


def read_pictures(paths: list[str]) -> dict[str, Array]:
    """A row of each of `Glance`'s fields for each path, to attach to a table's column."""
    batches = [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # A note says it.
        read = in_parallel(lambda batch: list(map(glance_at, batch)), batches, "Reading the pictures")
    digests, pixels, thumbnails, faults = zip(*(each for batch in read for each in batch), strict=True)
    return {
        "digests": np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST),
        "pixels": np.frombuffer(b"".join(pixels), np.uint8).reshape(len(paths), -1),
        "thumbnails": np.array(thumbnails, object),
        "faults": np.array([fault.encode() for fault in faults], object),
    }


def passed_over(names: list[str], faults: Array) -> str:
    """A note that names the pictures that have a fault, if any has."""
    named = [
        f"{name} ({fault.decode()})" for name, fault in zip(names, faults, strict=True) if name and fault
    ]
    if not named:
        return ""
    return f"Passed over {count(len(named), 'picture')} that cannot be read: {listed(named, 20)}."


def thumbnail_pixels(thumbnail: bytes) -> Array | None:
    """(height, width, 3), or None if there is none. A saved file may hold anything."""
    try:
        picture = upright(thumbnail, _THUMBNAIL)
    except InputError:
        return None
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    return np.asarray(picture)
