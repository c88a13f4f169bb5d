import numpy as np

from glyphpress.fonts.components import Picker, components


def test_components_come_from_ids_and_nfd():
    assert components("河") == "氵可"
    assert components("한") == "\u1112\u1161\u11ab"
    assert components("ệ") == "e\u0323\u0302"


def test_the_first_picks_cover_a_syllables_parts():
    chars = "소호흐가아글문"
    picks = Picker(chars, np.ones((7, 128, 128), np.uint8)).pick(
        "한", np.ones((1, 128, 128), np.uint8)
    )
    assert set(components("한")) <= {
        part for index in picks[0, :3] for part in components(chars[index])
    }
