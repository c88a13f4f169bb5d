import base64
import io
import re
import shutil
import zipfile

import numpy as np
import photos
from fontTools.ttLib import TTFont
from PIL import Image
from playwright.sync_api import expect
from support import HAND, ROOT, saved, small_font

from glyphpress import key_files
from glyphpress.client import Impression, read_layout
from glyphpress.specs import charsets

FLASK = ROOT / "examples/flask.png"
LETTERS = [HAND / f"U+{ord(char):04X}.png" for char in "Rag"]
MARKUP = "<img src=x onerror=alert(1)>"
# Whether a glyph is in doubt depends on the weights, so a generated k is made to be.
DOUBT_K = """() => {
  const real = fetch;
  window.fetch = async (...request) => new Response((await (await real(...request)).text()).replace(
    /^.*"summary".*$/m, (line) => {
      const reply = JSON.parse(line), { summary } = reply.message;
      summary.doubtful = summary.given.includes("k") ? "" : "k";
      return JSON.stringify(reply);
    }));
}"""


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def give(page, files, zone="reference"):
    page.set_input_files(f"#{zone}-drop input", files)


def read(page):
    """The width of each glyph under "What was read", once all is drawn."""
    page.locator("#font .work:not(.stale)").wait_for()
    page.settle()
    cells = "all => all.map(one => [one.ariaLabel, one.querySelector('path').getBBox().width])"
    return dict(page.locator("#read button").evaluate_all(cells))


def glyph(page, grid, char):
    return page.locator(f"#{grid}").get_by_role("button", name=char, exact=True)


def choose_sets(page, *names):
    for tick in page.locator("[name=charsets]").filter(visible=True).all():
        tick.set_checked(tick.get_attribute("value") in names)


def start_poster(page, *texts):
    give(page, FLASK, "photo")
    for label, text in zip(("Headline", "Text 2"), texts, strict=False):
        page.field(label).fill(text)
    expect(page.locator("#boxes button")).to_have_count(len(texts))
    page.settle()


def layout_of(page):
    page.field("Poster format").select_option("json")
    return read_layout(page.downloaded(page.button("Download this size"))[1])


def test_a_dropped_folder_is_typed_with_corrected_and_built(visit, tmp_path):
    page = visit()
    page.evaluate(DOUBT_K)
    for path in LETTERS:
        shutil.copy(path, tmp_path)
    (tmp_path / ".DS_Store").write_bytes(b"not a glyph")
    folder = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page.page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 800, "y": 600, "data": folder})
    assert list(read(page)) == ["R", "a", "g"]

    page.field("Proof text").fill(f"kerf 봄 😀 {MARKUP}")
    expect(glyph(page, "generated", "봄")).to_be_visible()
    expect(page.locator("#font .lacking")).to_have_text("In doubt: k · Cannot be drawn: 😀")
    expect(page.locator("#font .typed mark")).to_have_text("k")
    expect(page.locator("#font .waterfall p")).to_have_text([f"kerf 봄 😀 {MARKUP}"] * 5)
    faces = page.evaluate("[...document.fonts].map(face => face.family)")
    (face,) = (name for name in faces if name.startswith("made-"))
    expect(page.locator("#font .waterfall p").first).to_have_css("font-family", re.compile(face))

    glyph(page, "doubtful", "k, in doubt").click()
    page.draw([(-150, 720), (-150, 0)], [(200, 500), (-150, 220), (200, 0)])
    page.button("Save").click()
    assert list(read(page)) == ["R", "a", "g", "k"]
    expect(page.locator("#doubtful")).to_be_hidden()

    expect(page.field("Common Hangul")).to_be_checked()  # since some was typed
    choose_sets(page, "latin")
    page.field("Family name").fill("Test Hand")
    page.field("Format").select_option("otf")
    name, path = page.built()
    font = TTFont(path)
    assert (name, font.sfntVersion) == ("Test Hand.otf", "OTTO")
    assert font["name"].getDebugName(1) == "Test Hand"
    assert set(font.getBestCmap()) >= set(map(ord, charsets.charset("latin")))


def test_a_build_shows_progress_and_can_be_cancelled(visit):
    page = visit()
    give(page, LETTERS)
    read(page)
    choose_sets(page, "hangul")
    page.button("Build the font").click()
    expect(page.locator("#font .running")).to_contain_text(re.compile(r"Drawing \d+ of 11,\d+"))
    with page.expect_event("requestfailed"):
        page.button("Cancel").click()
    expect(page.locator("#font .outcome")).to_have_text("Cancelled.")
    expect(page.button("Build the font")).to_be_focused()
    expect(page.locator("#problems")).to_be_empty()


def test_a_photographed_sheet_is_read_and_its_boxes_swapped_or_left_out(visit):
    page, rng = visit(), np.random.default_rng(0)
    page.get_by_text("Print a sheet").click()
    assert page.downloaded(page.button("Download the sheet"))[1].read_bytes().startswith(b"%PDF")
    paper, written = photos.filled(rng, 0)
    give(page, file("IMG_1.jpg", photos.photographed(rng, paper)))
    before = read(page)
    assert set(before) == set(written)

    glyph(page, "read", "W").click()
    page.locator("#editor").get_by_label("Character").fill("I")
    page.button("Save").click()
    glyph(page, "read", "x").click()
    page.button("Leave out").click()
    after = read(page)
    assert set(after) == set(written) - {"x"}
    assert before["W"] > 2 * before["I"]
    assert after["I"] > 2 * after["W"]
    assert all(abs(after[char] - before[char]) < 30 for char in after if char not in "WI")
    expect(glyph(page, "generated", "x")).to_be_visible()


def test_a_font_is_read_in_chunks_extended_and_corrected(visit):
    page = visit()
    give(page, file("Serif.ttf", saved(small_font("HOAgenas ")) + bytes(5 << 20)))
    regular = read(page)
    assert set(regular) == set("HOAgenas")
    page.field("Axes of Serif.ttf").fill("wght=900 face=0")
    page.keyboard.press("Enter")
    assert read(page)["H"] > regular["H"]

    choose_sets(page)
    page.field("Other characters").fill("Жb")
    page.field("Only add what my font lacks").check()
    name, path = page.built()
    assert name == "Serif-Extended.ttf"
    assert set(map(chr, TTFont(path).getBestCmap())) == set("HOAgenas Жb")

    glyph(page, "read", "g").click()
    page.button("Leave out").click()
    assert set(read(page)) == set("HOAenas")
    expect(page.get_by_role("link")).to_have_count(0)


def test_candidates_are_browsed_blended_and_downloaded_as_the_api_makes_them(visit, client):
    page = visit("impression")
    page.get_by_text("Known words").click()
    page.field("How should it look?").fill("very bold")
    page.button("slab").click()
    page.button("Show candidates").click()
    page.settle()
    expect(page.locator("#understood dd")).to_have_text(["very bold", "slab"])
    faces = "all => new Set(all.map(one => getComputedStyle(one).fontFamily)).size"
    assert page.locator("#cards .large").evaluate_all(faces) == 6

    page.button("Blend very bold, slab, no. 2").click()
    page.field("How should it look?").fill("thin")
    page.button("Show candidates").click()
    expect(page.button("thin, no. 1")).to_be_visible()
    page.button("More").click()
    page.button("Blend thin, no. 8").click()
    page.field("Mix").fill("25")
    expect(page.button("the blend, 25%")).to_have_attribute("aria-pressed", "true")
    choose_sets(page, "ascii")
    blend = Impression(words="very bold, slab", towards="thin", towards_seed=7, mix=0.25)
    expected = client.generate_impression_font(blend, charsets=["ascii"], seed=1)
    got, wanted = TTFont(page.built()[1]), TTFont(io.BytesIO(expected.data))
    assert got["hmtx"].metrics == wanted["hmtx"].metrics

    page.button("thin, no. 9").click()
    page.field("Format").select_option("ufo")
    name, path = page.built()
    assert name == "Thin.ufoz"
    assert zipfile.is_zipfile(path)


def test_a_poster_is_picked_dragged_locked_repaired_and_exported(visit):
    page = visit("poster")
    start_poster(page, "Spring sale", MARKUP)
    first = layout_of(page)
    page.button("Candidate 2").click()
    picked = layout_of(page)
    assert (picked.width, picked.height) == (1080, 1350)
    assert picked != first

    headline, second = page.locator("#boxes button").all()
    headline.click()
    headline.locator("i").drag_to(headline)  # its corner to its middle
    assert layout_of(page).elements[0].box.width < 0.6 * picked.elements[0].box.width
    page.button("Undo").click()
    page.field("Locked").check()
    headline.drag_to(second)
    second.drag_to(headline)
    expect(page.locator("#findings .finding").first).to_contain_text("“Spring sale”")
    expect(second).to_have_class(re.compile("suspect"))
    piled = layout_of(page)
    assert piled.elements[0].box == picked.elements[0].box
    assert piled.elements[1].box != picked.elements[1].box

    page.button("Repair").click()
    expect(page.locator("#repaired")).to_contain_text(f"“{MARKUP}” was moved")
    page.settle()
    expect(page.locator("#findings")).not_to_contain_text("is text over")
    page.button("Undo").click()
    assert layout_of(page) == piled

    page.field("Headline").fill("Spring Sale")  # edited boxes outlast a change of copy
    expect(headline).to_have_accessible_name("Box of “Spring Sale”, locked")
    assert layout_of(page).elements[1].box == piled.elements[1].box
    page.button("Lay out again").click()
    page.settle()
    again = layout_of(page)
    assert again.elements[0].box == picked.elements[0].box
    assert again.elements[1].box != piled.elements[1].box

    page.field("Width of another size").fill("600")
    page.field("Height of another size").fill("300")
    page.button("Add this size").click()
    page.settle()
    page.field("Poster format").select_option("png")
    files = []
    page.on("download", lambda download: files.append(download))
    with page.expect_download(lambda download: "600x300" in download.suggested_filename):
        page.button("Download all sizes").click()
    assert [Image.open(one.path()).size for one in files] == [(1080, 1350), (600, 300)]


def test_a_poster_takes_a_font_from_another_tab_a_logo_and_a_colour(visit):
    page = visit()
    give(page, LETTERS)
    read(page)
    page.button("Use it on a poster").click()
    expect(page.locator("#poster-font")).to_have_value("font")
    start_poster(page, "Rag")
    page.get_by_text("Logo, colour and font file").click()
    page.field("Brand colour").check()
    page.locator("#brand").fill("#102a70")
    give(page, LETTERS[0], "logo")
    expect(page.button("Box of the logo")).to_be_visible()
    page.settle()
    page.field("Poster format").select_option("svg")
    svg = page.downloaded(page.button("Download this size"))[1].read_text()
    assert "#102a70" in svg
    (embedded,) = re.findall(r"data:font/[^,]*,([\w+/=]+)", svg)
    font = TTFont(io.BytesIO(base64.b64decode(embedded)))
    assert "".join(map(chr, font.getBestCmap())).strip() == "Rag"


def test_the_keyboard_alone_draws_a_font_and_moves_a_box(visit):
    page = visit()
    # Playwright starts to catch choosers only some time after the first listener is added.
    page.on("filechooser", lambda _: None)
    keys = page.keyboard
    page.tab_to(page.button("Draw characters here"))
    keys.press("Enter")
    up, down, right = ["ArrowUp"], ["ArrowDown"], ["ArrowRight"]
    for key in ["Space", *up * 14, *down * 7, *right * 9, *up * 7, *down * 14, "Space"]:
        keys.press(key)
    page.tab_to(page.button("Add, and draw another"))
    keys.press("Enter")
    expect(page.locator("#editor [name=character]")).to_have_value("O")
    keys.press("Escape")
    assert list(read(page)) == ["H"]
    page.tab_to(glyph(page, "generated", "!"))
    keys.press("ArrowRight")
    keys.press("Enter")
    expect(page.locator("#editor [name=character]")).to_have_value('"')
    keys.press("Escape")

    page.tab_to(page.get_by_role("tab", name="Font"))
    keys.press("End")
    page.tab_to(page.locator("#photo-drop input"))
    with page.expect_file_chooser() as chooser:
        keys.press("Space")
    chooser.value.set_files(FLASK)
    page.tab_to(page.field("Headline"))
    keys.type("Sale")
    expect(box := page.button("Box of “Sale”")).to_be_visible()
    page.tab_to(box)
    top = int(page.field("Top").input_value())
    for key in ("ArrowDown", "Shift+ArrowDown", "l", "ArrowDown"):
        keys.press(key)
    page.settle()
    expect(page.field("Top")).to_have_value(str(top + 11))
    expect(page.button("Box of “Sale”, locked")).to_be_focused()


def test_every_tab_fits_a_phone(visit):
    page = visit(viewport={"width": 360, "height": 740}, has_touch=True)

    def overflowing():
        page.settle()
        return page.locator("html, button, input, select, textarea").evaluate_all(
            """all => all.filter(one => one.getBoundingClientRect().right > 360 ||
                 one.matches("html") && one.scrollWidth > 360).map(one => one.id || one.tagName)"""
        )

    give(page, LETTERS)
    read(page)
    glyph(page, "read", "a").tap()
    assert not overflowing()
    page.button("Close").tap()
    page.get_by_role("tab", name="Impression").tap()
    page.button("slab, typewriter").tap()
    for number in (1, 2):
        page.button(f"Blend slab, typewriter, no. {number}").tap()
    assert not overflowing()
    page.get_by_role("tab", name="Poster").tap()
    start_poster(page, "Donaudampfschifffahrtsgesellschaft")
    assert not overflowing()


def test_errors_are_told_in_words_and_clear_when_mended(visit):
    page = visit()
    problem = page.get_by_role("alert")
    give(page, file(f"{MARKUP}.png", LETTERS[0].read_bytes()))
    expect(problem).to_contain_text(f"{MARKUP}.png: name a picture after its one character")
    page.field("Character in").fill("R")
    page.keyboard.press("Enter")
    assert list(read(page)) == ["R"]
    expect(problem).to_be_empty()
    page.button(f"Remove {MARKUP}.png").click()
    expect(page.get_by_text("Give a few letters")).to_be_visible()

    page.get_by_role("tab", name="Poster").click()
    give(page, file("notes.jpg", b"not a photo"), "photo")
    page.field("Headline").fill("Hi 😀")
    expect(problem).to_contain_text("The photo: ")
    give(page, FLASK, "photo")
    expect(problem).to_contain_text("“Hi 😀”: no font has 😀")
    give(page, file("notes.ttf", b"not a font"), "font")
    expect(problem).to_contain_text("The font: ")
    page.button("Dismiss").click()

    page.get_by_role("tab", name="Impression").click()
    page.route("**/calls/**", lambda route: route.fulfill(body=""), times=1)  # a reply cut short
    page.get_by_text("Known words").click()
    expect(problem).to_contain_text("The service cannot be reached just now")
    page.button("Try again").click()
    expect(page.button("slab")).to_be_attached()


def test_a_key_is_asked_for_and_kept_for_the_tab(visit, studio_with, tmp_path):
    key = key_files.add(keys := tmp_path / "keys", "shop", 99, False, 0)
    with studio_with(keys=keys) as url:
        page = visit("impression", at=url)
        page.get_by_text("Known words").click()
        page.button("Not now").click()
        expect(page.get_by_role("alert")).to_contain_text("This server needs a key.")
        page.button("Try again").click()
        for typed, note in (("wrong", "Whoever runs the server"), (key, "was not accepted")):
            expect(page.get_by_role("dialog")).to_contain_text(note)
            page.locator("#key input").fill(typed)
            page.keyboard.press("Enter")
        expect(page.button("slab")).to_be_attached()
        page.reload()
        page.get_by_text("Known words").click()
        expect(page.button("slab")).to_be_attached()
