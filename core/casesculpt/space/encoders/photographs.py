"""Pictures by a pretrained vision model, through transformers. It needs the `pictures` extra."""

import json
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from PIL import Image, ImageOps

from casesculpt.arrays import Floats, Ints
from casesculpt.data.media import Medium
from casesculpt.errors import InputError
from casesculpt.space.encoders.hub import ModelFiles
from casesculpt.space.encoders.pretrained import Pretrained
from casesculpt.work import in_parallel

_BATCH, _USUAL_SIDE = 8, 224
# It takes any size. This one is nearly as good as the usual, and twice as fast; 112 is far worse.
_SIDES = {"dinov2": 168}


class PictureModel(Pretrained):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        needed = ("config.json",), ("preprocessor_config.json",), ("model.safetensors",)
        advice = "Pictures need a vision model with safetensors weights, such as facebook/dinov2-small."
        self.files = ModelFiles(source, needed, (), advice)

    def require_runnable(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError(
                "A pretrained model for pictures needs PyTorch and transformers, which are not installed. "
                "Run `pip install torch transformers` in CaseSculpt's environment (from a checkout, "
                "`./run setup pictures`)."
            )

    def encode(self, medium: Medium, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        import torch
        from transformers import AutoModel, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        _, preparation, weights = self.files.paths()
        model = AutoModel.from_pretrained(
            weights.parent, local_files_only=True, use_safetensors=True, trust_remote_code=False
        )
        model, recipe = (
            getattr(model, "vision_model", model).float().eval(),
            json.loads(preparation.read_bytes()),
        )
        side = _SIDES.get(model.config.model_type) or getattr(model.config, "image_size", _USUAL_SIDE)
        mean, deviation = (
            np.array(recipe.get(name, 0.5), np.float32) for name in ("image_mean", "image_std")
        )

        def prepared(row: int) -> Floats:
            square = ImageOps.fit(medium.picture(row, side), (side, side), Image.Resampling.BICUBIC)
            return ((np.asarray(square, np.float32) / 255 - mean) / deviation).transpose(2, 0, 1)

        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            with torch.inference_mode():
                pixels = torch.from_numpy(np.stack(in_parallel(prepared, batch.tolist())))
                states = model(pixel_values=pixels).last_hidden_state
            # A convolutional net gives a map, and a transformer a summary as its first token.
            yield batch, (states.mean((2, 3)) if states.ndim == 4 else states[:, 0]).numpy()
