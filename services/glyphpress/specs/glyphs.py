"""The glyph models' interface. A batch item is one font: its references, or a run of its glyphs."""

from glyphpress.specs.tensors import ModelSpec, Tensor

CANVAS = 128  # pixels a side
CODE = 128  # numbers in a style code
CODE_NOISE = 0.03  # deviation of the noise that each glyph's code gets
PICKS = 6  # references that a glyph's shape attends to
DETAIL_PICKS = 3  # the first of those, which its strokes attend to as well
COARSE = (8 * 8, 2 * 64)  # a reference's memory for shape: positions, key and value
FINE = (16 * 16, 2 * 48)  # and for strokes
SKELETONS = 20  # alphabetic sources

# Characters for which the encoder ranks the alphabetic sources; one more row serves all others.
RANKED = "".join(
    map(chr, [*range(0x21, 0x7F), *range(0x391, 0x3CA), *range(0x410, 0x450), *b"\xdf\xe6\xf0"])
)

MXFONT_ENCODER = ModelSpec(
    "mxfont_encoder",
    "mxfont",
    inputs=(
        Tensor("references", "UINT8", (-1, CANVAS, CANVAS)),  # 255 is ink
        Tensor("skeletons", "UINT8", (-1, CANVAS, CANVAS)),
        # The reference's placement less its skeleton's, then 1 if its bearings are known.
        Tensor("placements", "FP32", (-1, 4)),
    ),
    outputs=(
        Tensor("code", "FP32", (CODE,)),
        Tensor("ranking", "FP32", (len(RANKED) + 1, SKELETONS)),  # log-probabilities
        Tensor("coarse", "FP16", (-1, *COARSE)),
        Tensor("fine", "FP16", (-1, *FINE)),
    ),
)
MXFONT = ModelSpec(
    "mxfont",
    "mxfont",
    inputs=(
        Tensor("skeletons", "UINT8", (-1, CANVAS, CANVAS)),
        Tensor("placements", "FP32", (-1, 3)),  # the skeletons'
        Tensor("codes", "FP32", (-1, CODE)),
        Tensor("coarse", "FP16", (-1, *COARSE)),
        Tensor("fine", "FP16", (-1, *FINE)),
        Tensor("picks", "INT64", (-1, PICKS)),  # rows of the memories; -1 draws from the code alone
        Tensor("boldness", "FP32", (-1,)),  # the share of the predicted warp that is applied
    ),
    outputs=(
        Tensor("ink", "FP16", (-1, CANVAS, CANVAS)),  # logits
        Tensor("warped", "UINT8", (-1, CANVAS, CANVAS)),  # the skeleton as the decoder saw it
        Tensor("placements", "FP32", (-1, 3)),
    ),
)
SPECS = {spec.name: spec for spec in (MXFONT_ENCODER, MXFONT)}


def ranking_row(char: str) -> int:
    return RANKED.find(char) % (len(RANKED) + 1)
