"""Texts by a pretrained sentence model, on onnxruntime."""

import json
from collections.abc import Iterator

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.data.media import Medium
from casesculpt.space.encoders.hub import ModelFiles
from casesculpt.space.encoders.pretrained import Pretrained
from casesculpt.work import CORES

MOST_TOKENS = 256
_TOKENS_AT_A_TIME, _TEXTS_AT_A_TIME = 1024, 4096
_POOLING = "1_Pooling/config.json"


class SentenceModel(Pretrained):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        # Not the quantised copies: their vectors change with the batch.
        needed = ("tokenizer.json",), ("onnx/model.onnx", "model.onnx")
        advice = "Texts need an ONNX copy of a sentence model, such as Xenova/all-MiniLM-L6-v2."
        self.files = ModelFiles(source, needed, (_POOLING,), advice)

    def encode(self, medium: Medium, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        import onnxruntime
        from tokenizers import Tokenizer

        vocabulary, weights = self.files.paths()
        tokenizer, options = Tokenizer.from_file(str(vocabulary)), onnxruntime.SessionOptions()
        tokenizer.no_padding()
        tokenizer.enable_truncation(MOST_TOKENS)
        onnxruntime.disable_telemetry_events()
        options.intra_op_num_threads, options.log_severity_level = CORES, 4
        session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        pooling = self.files.local(_POOLING)
        by_first_token = pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")

        for some in np.array_split(rows, 1 + len(rows) // _TEXTS_AT_A_TIME):
            tokens = [each.ids for each in tokenizer.encode_batch(medium.texts[some].tolist())]
            for batch in _equally_long(np.array([*map(len, tokens)])):
                ids = np.array([tokens[place] for place in batch], np.int64)
                offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                states = session.run(None, {each.name: offered[each.name] for each in session.get_inputs()})[
                    0
                ]
                if states.ndim == 3:
                    states = states[:, 0] if by_first_token else states.mean(axis=1)
                yield some[batch], states.astype(np.float32)


def _equally_long(lengths: Ints) -> Iterator[Ints]:
    """Batches that need no padding, which is faster, and keeps a text's vector its own."""
    for length in np.unique(lengths):
        places = np.flatnonzero(lengths == length)
        yield from np.array_split(places, -(-len(places) * length // _TOKENS_AT_A_TIME))
