"""The impression models' interface. K, the number of tags, depends on the training."""

from glyphpress.specs import glyphs
from glyphpress.specs.tensors import ModelSpec, Tensor

NOISE = 32
FACTS = 16  # see `impression.look`
LOOK = len(glyphs.MODELS) * glyphs.CODE + glyphs.SKELETONS + FACTS
WORD = 384

TEXT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENIZER = "tokenizer.json"  # in the text encoder's folder

GENERATOR = ModelSpec(
    "impression",
    inputs=(Tensor("tags", "FP32", (-1, -1)), Tensor("noise", "FP32", (-1, NOISE))),
    outputs=(Tensor("looks", "FP32", (-1, LOOK)),),
    half=False,
)
CLASSIFIER = ModelSpec(
    "impression_classifier",
    inputs=(Tensor("looks", "FP32", (-1, LOOK)),),
    outputs=(Tensor("tags", "FP32", (-1, -1)),),  # logits
    half=False,
)
TEXT_ENCODER = ModelSpec(
    "text_encoder",
    inputs=(Tensor("tokens", "INT64", (-1, -1)),),  # a row for each phrase, padded with -1
    outputs=(Tensor("vectors", "FP32", (-1, WORD)),),  # of length 1
)
SPECS = {spec.name: spec for spec in (GENERATOR, CLASSIFIER, TEXT_ENCODER)}

MISMATCH = (
    "the impression model was trained for other glyph weights; "
    "run `glyphpress train impression` with these"
)
