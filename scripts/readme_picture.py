"""Draws docs/images/demo.png: the demo's references, its font as FreeType sets it, its posters.

Run `make demo` first.
"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

ROOT = Path(__file__).parents[1]
LINES = (
    (120, "여름밤의 편지 Dear Zoë,"),
    (50, "오늘 아침에는 날씨가 맑아서 동네 공원을 천천히 걸었습니다."),
    (50, "We bought six jugs of fresh milk at the café for €25."),
)

page = Image.new("RGB", (1400, 1050), "white")
draw = ImageDraw.Draw(page)
for index, path in enumerate(sorted((ROOT / "examples/hand").iterdir())):
    left = 40 + 166 * index
    page.paste(Image.open(path).resize((156, 156), Image.Resampling.LANCZOS), (left, 30))
    draw.rectangle((left, 30, left + 156, 186), outline="silver")
baseline = 190
for size, text in LINES:
    baseline += size + 35
    draw.text(
        (40, baseline), text, "black", ImageFont.truetype(ROOT / "out/DemoHand.ttf", size), "ls"
    )
left = 40
for path in sorted(ROOT.glob("out/Poster-*.png")):
    page.paste(poster := ImageOps.contain(Image.open(path), (1400, 478)), (left, 555))
    left += poster.width + 24
page.save(ROOT / "docs/images/demo.png", optimize=True)
