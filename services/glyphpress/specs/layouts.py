"""The layout models' interfaces, and the tokens that a layout becomes.

Here a box is left, top, width and height in fractions of the canvas, and -1 means "not known".
"""

from glyphpress.specs.tensors import ModelSpec, Tensor

CATEGORIES = {
    "poster": ("text", "logo", "underlay", "embellishment"),
    "document": (
        *("text", "list-item", "section-header", "page-footer", "picture", "page-header"),
        *("table", "formula", "caption", "footnote", "title"),
    ),
    "screen": (
        *("pictogram", "text", "list_item", "button", "image", "label", "toolbar"),
        *("navigation_bar", "text_input", "checkbox", "radio_button", "switch"),
        *("pager_indicator", "map", "keyboard"),
    ),
}
TEXT, LOGO, UNDERLAY, EMBELLISHMENT = range(4)
BINS = 128  # for each of width, height, centre x and centre y

PHOTO_MODEL = "facebook/dinov2-small"
PHOTO_SIDE = 224
SALIENCY_SIDE = 64
EMBEDDERS = {"dinov2": 384, "dreamsim": 1792}  # and their widths

SLOTS = 16  # elements of a poster on a photo
NEIGHBOURS = 16
FEATURE = 64  # of an encoded layout
CANVAS = 32  # the side of its three maps: lightness, detail and saliency
# A slot of a request. The box is what is given of it; a rough one is to be refined.
CATEGORY, BOX, ROUGH, LENGTH, RANK = 0, slice(1, 5), 5, 6, 7
SLOT = 8
# From one slot to another; the last three are to the canvas.
RELATIONS = (
    *("above", "below", "left_of", "right_of", "smaller", "equal", "larger"),
    *("top", "middle", "bottom"),
)
TO_CANVAS = RELATIONS.index("top")

_PHOTO = Tensor("photo", "UINT8", (PHOTO_SIDE, PHOTO_SIDE, 3))
PHOTO_ENCODER = ModelSpec(
    "saliency",
    inputs=(_PHOTO,),
    outputs=(
        Tensor("embedding", "FP32", (EMBEDDERS["dinov2"],)),
        Tensor("saliency", "FP32", (SALIENCY_SIDE, SALIENCY_SIDE)),  # logits
    ),
)
DREAMSIM = ModelSpec(
    "dreamsim",
    inputs=(_PHOTO,),
    outputs=(Tensor("embedding", "FP32", (EMBEDDERS["dreamsim"],)),),
    half=False,
)
EMBEDDING = dict(zip(EMBEDDERS, (PHOTO_ENCODER, DREAMSIM), strict=True))
LAYOUT_ENCODER = ModelSpec(
    "layout_encoder",
    inputs=(Tensor("layouts", "FP32", (-1, SLOTS, 5)),),  # category and box
    outputs=(Tensor("features", "FP32", (-1, FEATURE)),),
    half=False,
)
RALF = ModelSpec(
    "ralf",
    inputs=(
        Tensor("canvas", "UINT8", (3, CANVAS, CANVAS)),
        Tensor("setting", "FP32", (2,)),  # log of width over height; 1 if slots may be added
        Tensor("neighbours", "FP32", (NEIGHBOURS, FEATURE)),
        Tensor("slots", "FP32", (SLOTS, SLOT)),
        Tensor("relations", "INT64", (SLOTS, 3)),  # slot, relation, slot
        Tensor("noise", "FP32", (-1, SLOTS, 5)),  # uniform; a row for each layout wanted
    ),
    outputs=(Tensor("layouts", "FP32", (-1, SLOTS, 5)),),
    half=False,
)

FINE_BINS = 256  # for each of left, top and the roots of width and height
SUSPECT, ATTRIBUTES, AGAIN = 0, slice(1, 5), slice(5, 9)  # the locator's probabilities
_BARE = (
    Tensor("layouts", "FP32", (-1, -1, 5)),  # category and box; all are of one setting
    Tensor("setting", "FP32", (2,)),  # the domain's number; for a poster, log of width over height
)
DECODER = ModelSpec(
    "spoterror", _BARE, (Tensor("odds", "FP32", (-1, -1, 4, FINE_BINS)),), half=False
)
LOCATOR = ModelSpec("locator", _BARE, (Tensor("wrong", "FP32", (-1, -1, 9)),), half=False)

SPECS = {spec.name: spec for spec in (PHOTO_ENCODER, LAYOUT_ENCODER, RALF, DECODER, LOCATOR)}
