import asyncio
import io
from itertools import combinations

import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import COPY, box, boxes, photo, scene
from support import saved

from glyphpress.client import AsyncClient, Box, Element, Layout, Relation, materials
from glyphpress.layout import geometry as g

ON_PHOTO = materials(photo())


def check_guarantees(asked, made, keep_out=()):
    found, size = boxes(made), np.array([made.width, made.height])
    kinds, margin = np.array([e.category for e in made.elements]), 0.025 * size.min()
    for element, result in zip(asked.elements, made.elements, strict=False):
        assert (result.text, result.id, result.category) == (
            element.text,
            element.id,
            element.category,
        )
        if element.locked:
            assert result.box == element.box
        elif element.box.width and not element.box.HasField("left"):
            assert (result.box.width, result.box.height) == (element.box.width, element.box.height)
    free = np.array([not e.locked for e in made.elements])
    assert (found[:, 2:] > 0).all()
    assert (found[free, :2] >= margin).all()
    assert (found[free, :2] + found[free, 2:] <= size - margin).all()
    solid = found[np.isin(kinds, ("text", "logo"))]
    assert all(g.shared(*pair) < 1e-3 for pair in combinations(solid, 2))
    assert all(g.contains(under, solid).any() for under in found[kinds == "underlay"])
    assert all(g.shared(zone, found).max() < 1e-3 for zone in keep_out)
    for relation in asked.relations:
        (x, y, w, h), (u, v, a, b) = found[int(relation.element)], found[int(relation.other or 0)]
        third = (y + h / 2) * 3 // made.height
        assert {
            **{
                "above": y + h <= v,
                "below": v + b <= y,
                "left_of": x + w <= u,
                "right_of": u + a <= x,
            },
            **{"smaller": 1.1 * w * h < a * b, "larger": w * h > 1.1 * a * b},
            **{
                "equal": 1 / 1.1 <= w * h / (a * b) <= 1.1,
                "top": third == 0,
                "middle": third == 1,
                "bottom": third == 2,
            },
        }[relation.kind]


@st.composite
def satisfiable(draw):
    """Constraints read off a layout that meets them: one box in each of some cells of a grid."""
    width, height = draw(
        st.sampled_from([(1080, 1350), (1200, 628), (300, 250), (160, 600), (728, 90)])
    )
    cells = draw(st.lists(st.integers(0, 15), min_size=1, max_size=12, unique=True))
    layout, true = Layout(width=width, height=height), []
    for number, cell in enumerate(cells):
        shares = draw(st.floats(0.08, 0.2)), draw(st.floats(0.08, 0.2))
        true.append(
            np.round(
                np.multiply(
                    (0.06 + 0.22 * (cell % 4), 0.06 + 0.22 * (cell // 4), *shares),
                    (width, height) * 2,
                ),
                1,
            )
        )
        kind = (
            draw(st.sampled_from(["text", "text", "logo", "embellishment"])) if number else "text"
        )
        element = layout.elements.add(category=kind, id=f"e{number}")
        if kind == "text":
            element.text = draw(
                st.sampled_from(
                    ["", "Sale", "봄맞이 특별 할인", "Open every day from nine until late"]
                )
            )
        told = draw(st.sampled_from(["", "", "size", "rough", "locked"]))
        if told:
            element.box.CopyFrom(
                Box(width=true[-1][2], height=true[-1][3]) if told == "size" else box(*true[-1])
            )
        element.locked = told == "locked"
    names = (
        "above",
        "below",
        "left_of",
        "right_of",
        "smaller",
        "equal",
        "larger",
        "top",
        "middle",
        "bottom",
    )
    holding = np.argwhere(g.holds(np.array(true)[:, None], np.array(true), height)).tolist()
    for a, b, kind in draw(st.lists(st.sampled_from(holding), max_size=4)):
        if (a == b) == (kind >= 7):
            layout.relations.add(element=str(a), kind=names[kind], other=str(b) * (a != b))
    layout.elements.extend([Element(category="underlay")] * draw(st.integers(0, 2)))
    return layout


@pytest.mark.parametrize("given_photo", [ON_PHOTO, None], ids=["photo", "none"])
@given(asked=satisfiable(), seed=st.integers(0, 2**64 - 1))
def test_every_candidate_keeps_the_guarantees(client, given_photo, asked, seed):
    for candidate in client.generate_layout(asked, given_photo, seed=seed, count=2).candidates:
        assert len(candidate.layout.elements) == len(asked.elements)
        check_guarantees(asked, candidate.layout)


@pytest.mark.parametrize("seed", range(4))
def test_elements_are_made_up_when_none_or_not_all_are_given(client, seed):
    start = Layout(elements=[Element(category="text", box=box(60, 50, 500, 90), locked=True)])
    for asked in (Layout(), start):
        found = client.generate_layout(
            asked, ON_PHOTO, seed=seed, count=6, complete=True
        ).candidates
        assert max(len(one.layout.elements) for one in found) > len(asked.elements)
        for one in found:
            assert (one.layout.width, one.layout.height, one.layout.crop) == (
                640,
                640,
                box(0, 0, 640, 640),
            )
            check_guarantees(asked, one.layout)


def test_rough_boxes_are_lined_up_and_stay_near(client):
    rough = np.array([[62, 40, 400, 80], [57, 116, 300, 40], [64, 170, 200, 24]])
    asked = Layout(elements=[Element(category="text", box=box(*one)) for one in rough])
    check_guarantees(asked, made := client.generate_layout(asked, ON_PHOTO).candidates[0].layout)
    assert np.ptp(boxes(made)[:, 0]) <= 1
    assert np.abs(boxes(made) - rough).max() < 30


def test_candidates_are_ranked_differ_and_repeat(client, address):
    found = client.generate_layout(COPY, ON_PHOTO, (1080, 1350), count=3, seed=5).candidates
    assert len(found) == 3
    assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)
    assert all(
        g.iou(boxes(a.layout), boxes(b.layout)).mean() < 0.6 for a, b in combinations(found, 2)
    )

    async def again():
        async with AsyncClient(address) as other:
            return await other.generate_layout(COPY, ON_PHOTO, (1080, 1350), count=3, seed=5)

    assert asyncio.run(again()).candidates == found


@pytest.mark.parametrize("place", [(0.5, 0.3), (0.5, 0.72), (0.28, 0.5), (0.72, 0.5)])
def test_the_subject_is_found_and_left_clear(client, place):
    picture, mask = scene(1, place=place, grain=3)
    reply = client.generate_layout(COPY, materials(saved(picture, "JPEG")), saliency=True)
    true, found = (
        np.asarray(mask) > 127,
        np.asarray(Image.open(io.BytesIO(reply.saliency_png))) > 127,
    )
    assert (true & found).sum() / (true | found).sum() > 0.6
    assert true[g.covered(boxes(reply.candidates[0].layout) / 640, 640, 640)].mean() < 0.02


def test_a_mask_replaces_the_subject_and_keep_out_boxes_are_obeyed(client):
    picture, mask = photo(place=(0.5, 0.75)), Image.new("1", (320, 320))
    mask.paste(1, (0, 0, 320, 170))
    masked = client.generate_layout(COPY, materials(picture, mask=saved(mask, "PNG"))).candidates[0]
    assert boxes(masked.layout)[:, 1].min() >= 330
    zone = np.array([0, 0, 640, 430])
    kept = client.generate_layout(COPY, materials(picture, keep_out=[box(*zone)])).candidates[0]
    check_guarantees(Layout(), kept.layout, [zone])


def texts(*fields, relations=(), **more):
    elements = [Element(**{"category": "text", **one}) for one in fields]
    return Layout(
        elements=elements,
        relations=[Relation(element=a, kind=k, other=b) for a, k, b in relations],
        **more,
    )


LOCKED = {"box": box(50, 50, 200, 100), "locked": True}


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        (
            texts(LOCKED, {}, LOCKED),
            "elements[0] (text) does not overlap elements[2] (text); elements[0] is locked",
        ),
        (
            texts(
                {}, {}, {}, relations=[("0", "above", "1"), ("2", "top", ""), ("1", "above", "0")]
            ),
            "elements[1] (text) above elements[0]",
        ),
        (texts(LOCKED, relations=[("0", "bottom", "")]), "relations[0]: elements[0] (text) bottom"),
        (texts(*[{"box": Box(width=400, height=400)}] * 2), "elements[1] has a given size"),
        (texts({"box": Box(width=630, height=40)}), "inside the safe margin"),
        (texts({"box": box(600, 0, 99, 9), "locked": True}), "not within the 640 x 640 canvas"),
        (texts({"category": "underlay"}), "elements[0] (underlay) holds a text"),
        (texts(*[{}] * 17), "elements: it has 17; the limit is 16"),
        (texts({"category": "sticker"}), "elements[0].category: 'sticker' is not one of text,"),
        (texts({"locked": True}), "elements[0].box.height: it is missing"),
        (texts({"text": "x" * 1001}), "elements[0].text: it has 1,001 characters"),
        (texts({}, relations=[("0", "above", "logo")]), "relations[0].other: no element"),
        (texts({}, width=9000, height=100), "width: it is 9,000"),
        (texts({}, width=100, height=100, crop=box(0, 0, 600, 300)), "crop: it is not the shape"),
    ],
)
def test_what_cannot_be_met_is_named(client, layout, words):
    with pytest.raises(grpc.RpcError) as caught:
        client.generate_layout(layout, ON_PHOTO)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert words in caught.value.details()
    assert "top" not in caught.value.details()
