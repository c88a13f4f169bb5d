"""The glyph models' interface. A batch item is one font: its references, or a run of its glyphs."""

from typing import NamedTuple

from glyphpress.specs.tensors import ModelSpec, Tensor

CANVAS = 128  # pixels a side
CODE = 128  # numbers in a style code
CODE_NOISE = 0.03  # deviation of the noise that each glyph's code gets
PICKS = 6  # references that a glyph's shape attends to
DETAIL_PICKS = 3  # the first of those, which its strokes attend to as well
COARSE = (8 * 8, 2 * 64)  # a reference's memory for layout: positions, key and value
FINE = (16 * 16, 2 * 48)  # and for strokes
FITTED = 81_920  # numbers that MX-Font can be fitted to one font with
SKELETONS = 44  # alphabetic sources

# Characters for which the encoder ranks the alphabetic sources; one more row serves all others.
RANKED = "".join(
    map(chr, [*range(0x21, 0x7F), *range(0x391, 0x3CA), *range(0x410, 0x450), *b"\xdf\xe6\xf0"])
)


class GlyphModel(NamedTuple):
    encoder: ModelSpec
    drawer: ModelSpec

    @property
    def name(self) -> str:
        return self.drawer.name


_REFERENCES = (
    Tensor("references", "UINT8", (-1, CANVAS, CANVAS)),  # 255 is ink
    Tensor("skeletons", "UINT8", (-1, CANVAS, CANVAS)),
    # The reference's placement less its skeleton's, then 1 if its bearings are known.
    Tensor("placements", "FP32", (-1, 4)),
)
_CODE = Tensor("code", "FP32", (CODE,))
_RANKING = Tensor("ranking", "FP32", (len(RANKED) + 1, SKELETONS))  # higher suits better
MEMORIES = (
    Tensor("coarse", "FP16", (-1, *COARSE)),
    Tensor("moves", "FP16", (-1, *FINE)),
    Tensor("fine", "FP16", (-1, *FINE)),
)
_PICKS = Tensor("picks", "INT64", (-1, PICKS))  # rows of the memories; -1 draws from the code alone
_FITTED = Tensor("fitted", "FP16", (-1,))  # FITTED numbers, or one if there is no fit
_RUN = (
    Tensor("skeletons", "UINT8", (-1, CANVAS, CANVAS)),
    Tensor("placements", "FP32", (-1, 3)),  # the skeletons'
    Tensor("codes", "FP32", (-1, CODE)),
    Tensor("boldness", "FP32", (-1,)),  # the share of the predicted warp that is applied
)
_DRAWING = (
    Tensor("ink", "FP16", (-1, CANVAS, CANVAS)),  # logits
    Tensor("warped", "UINT8", (-1, CANVAS, CANVAS)),  # the skeleton as the decoder saw it
    Tensor("placements", "FP32", (-1, 3)),
)

MXFONT = GlyphModel(
    ModelSpec("mxfont_encoder", _REFERENCES, (_CODE, _RANKING, *MEMORIES)),
    ModelSpec("mxfont", (*_RUN, *MEMORIES, _PICKS, _FITTED), _DRAWING),
)
FTRANSGAN = GlyphModel(
    ModelSpec("ftransgan_encoder", _REFERENCES, (_CODE,)), ModelSpec("ftransgan", _RUN, _DRAWING)
)
FITTER = ModelSpec(
    "mxfont_fitter",
    inputs=(
        *_REFERENCES,
        Tensor("skeleton_placements", "FP32", (-1, 3)),
        _PICKS,  # of each reference, among the others
        Tensor("lessons", "INT64", (-1, -1)),  # the references that each step learns from
    ),
    outputs=(Tensor("fitted", "FP16", (FITTED,)),),
    max_batch_size=1,
    learns=True,
)
MODELS = {model.name: model for model in (MXFONT, FTRANSGAN)}
SPECS = {spec.name: spec for model in MODELS.values() for spec in (*model, FITTER)}


def ranking_row(char: str) -> int:
    return RANKED.find(char) % (len(RANKED) + 1)
