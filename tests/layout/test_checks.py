import re

import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import box, boxes, page

from glyphpress.client import Box, Element, Layout
from glyphpress.layout import geometry as g

FIELDS = {"x": "left", "y": "top", "width": "width", "height": "height"}


def changed(index, attribute, by):
    target = (layout := page()).elements[index].box
    setattr(target, FIELDS[attribute], getattr(target, FIELDS[attribute]) + by)
    return layout


def test_a_sound_or_empty_layout_has_no_findings_and_comes_back_as_it_is(client):
    for layout in (page(), Layout(domain="screen")):
        assert not client.inspect_layout(layout).findings
        assert client.repair_layout(layout).layout == layout


@pytest.mark.parametrize(
    ("index", "attribute", "by"),
    [(4, "x", 130), (5, "y", 100), (11, "width", -150), (7, "height", 110)],
)
def test_a_mistake_is_found_and_put_back_in_line(client, index, attribute, by):
    layout = changed(index, attribute, by)
    found = [one for one in client.inspect_layout(layout).findings if one.source == "locator"]
    assert (found[0].id, found[0].attributes[0]) == (f"e{index}", attribute)
    reply = client.repair_layout(layout)
    assert [(change.element, change.attribute) for change in reply.changes] == [(index, attribute)]
    slack = 1e-9 if attribute in ("x", "width") else 16
    assert np.abs(boxes(reply.layout) - boxes(page())).max() <= slack


@given(
    index=st.integers(0, 15),
    attribute=st.sampled_from(list(FIELDS)),
    by=st.floats(-900, 900),
    locked=st.sets(st.integers(0, 15), max_size=4),
)
def test_repair_changes_only_what_is_flagged_and_unlocked_and_lists_it(
    client, index, attribute, by, locked
):
    layout = changed(index, attribute, by if attribute in "xy" else abs(by))
    for number in locked:
        layout.elements[number].locked = True
    flagged = {
        (one.element, name)
        for one in client.inspect_layout(layout).findings
        for name in one.attributes
    }
    reply = client.repair_layout(layout)
    for change in reply.changes:
        assert (change.element, change.attribute) in flagged
        assert change.element not in locked
        setattr(layout.elements[change.element].box, FIELDS[change.attribute], change.after)
    assert reply.layout == layout
    assert index in locked or g.contains(np.array([0, 0, 1025, 1325]), boxes(layout), 0.5).all()


def test_the_order_of_elements_does_not_matter(client):
    layout = changed(4, "x", 130)
    turned = Layout(domain="document", width=1025, height=1325, elements=layout.elements[::-1])
    first, second = (
        {(f.id, f.source): f.probability for f in client.inspect_layout(one).findings}
        for one in (layout, turned)
    )
    assert first == pytest.approx(second, abs=1e-3)


def test_geometry_is_marked_as_such_and_nesting_is_no_fault(client):
    rows = [
        ("button", 90, 900, 900, 140),
        ("text", 400, 940, 280, 60),
        ("text", 90, 300, 900, 60),
        ("text", 90, 320, 700, 60),
        ("image", 900, 1500, 400, 300),
    ]
    layout = Layout(
        domain="screen",
        width=1080,
        height=1920,
        elements=[Element(category=k, box=box(*b)) for k, *b in rows],
    )
    found = {
        f.element: f.reason
        for f in client.inspect_layout(layout, threshold=1).findings
        if f.source == "geometry"
    }
    assert found.pop(4) == "it is off the canvas"
    assert [("over the text" in reason, index in (2, 3)) for index, reason in found.items()] == [
        (True, True)
    ]
    reply = client.repair_layout(layout, threshold=1)
    assert not reply.remaining
    assert reply.layout.elements[:2] == layout.elements[:2]


@pytest.mark.parametrize(
    ("element", "words"),
    [
        (
            Element(category="button", box=box(0, 0, 9, 9)),
            "elements[16].category: 'button' is not one of",
        ),
        (
            Element(category="text", box=box(0, 0, -4, 9)),
            "elements[16].box.width: it is -4; it must be a number above 0",
        ),
        (Element(category="text", box=box(np.nan, 0, 4, 9)), "elements[16].box.left: it is nan"),
        (Element(category="text", box=box(0, 0, 4, np.inf)), "elements[16].box.height: it is inf"),
        (Element(category="text"), "elements[16].box: give its"),
        (None, "elements: it has 64; the limit is 50"),
    ],
)
def test_a_wrong_element_is_named(client, element, words):
    (layout := page()).elements.extend([element] if element else list(layout.elements) * 3)
    for call in (client.inspect_layout, client.repair_layout):
        with pytest.raises(grpc.RpcError, match=re.escape(words)):
            call(layout)


@pytest.mark.parametrize(
    ("domain", "kinds"),
    [
        ("document", ["title", *["text"] * 48, "picture"]),
        ("screen", ["toolbar", "text", "button", "image"]),
    ],
)
def test_generation_with_no_photo_keeps_locks_and_sizes(client, domain, kinds):
    layout = Layout(
        domain=domain, width=1000, height=1400, elements=[Element(category=kind) for kind in kinds]
    )
    layout.elements[0].MergeFrom(Element(box=box(80.5, 60, 700, 50.25), locked=True))
    layout.elements[-1].box.CopyFrom(Box(width=333, height=201))
    found = client.generate_layout(layout, count=2).candidates
    assert len(found) == 2
    for made in (boxes(one.layout) for one in found):
        assert made[0].tolist() == [80.5, 60, 700, 50.25]
        assert made[-1, 2:].tolist() == [333, 201]
        assert g.contains(np.array([0, 0, 1000, 1400]), made).all()
