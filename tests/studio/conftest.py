import contextlib
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright
from support import GLYPHPRESS

from glyphpress.app import SERVICES

PATIENCE = 120_000  # milliseconds


@pytest.fixture(scope="session")
def studio_with(address):
    """Runs `glyphpress serve gateway` before the session's services; gives its page's URL."""

    @contextlib.contextmanager
    def serve(**settings):
        settings |= {f"{name}_address": address for name in SERVICES}
        env = os.environ | {f"GLYPHPRESS_{name.upper()}": str(v) for name, v in settings.items()}
        command = [*GLYPHPRESS, "serve", "gateway", "--port", "0", "--http-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
            try:
                server.stdout.readline()
                yield server.stdout.readline().split()[-1]
            finally:
                server.terminate()

    return serve


@pytest.fixture(scope="module")
def url(studio_with):
    with studio_with() as found:
        yield found


@pytest.fixture(scope="module")  # no longer: while Playwright runs, `asyncio.run` cannot
def browser(needs):
    needs(path := shutil.which("chromium"), "Chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Visit:
    """A page, and what a user does on it."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label).filter(visible=True).first

    def settle(self):
        self.page.locator("main[aria-busy=true]").wait_for(state="detached")

    def downloaded(self, control):
        with self.page.expect_download() as download:
            control.click()
        return download.value.suggested_filename, download.value.path()

    def built(self):
        self.button("Build the font").click()
        return self.downloaded(self.page.get_by_role("link", name="Download"))

    def draw(self, *strokes):
        """Each stroke is points in font units, from the middle of the baseline."""
        pad, mouse = self.page.locator("#pad").bounding_box(), self.page.mouse
        for stroke in strokes:
            for index, (x, y) in enumerate(stroke):
                across, down = (x + 650) / 1300, (1000 - y) / 1300
                mouse.move(pad["x"] + across * pad["width"], pad["y"] + down * pad["height"])
                if not index:
                    mouse.down()
            mouse.up()

    def tab_to(self, control):
        for _ in range(60):
            if control.evaluate("control => control === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {control}")


@pytest.fixture
def visit(browser, url):
    """Opens the studio. A console error or a request to another host fails the test."""
    faults = []
    with contextlib.ExitStack() as stack:

        def open_page(tab="font", at=url, **options):
            options = {"viewport": {"width": 1400, "height": 1000}} | options
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.emulate_media(reduced_motion="reduce")  # or the busy bar takes a core
            page.set_default_timeout(PATIENCE)
            own = (f"{at}/", f"blob:{at}/")
            page.on("pageerror", faults.append)
            page.on("console", lambda note: note.type == "error" and faults.append(note.text))
            page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
            page.goto(f"{at}/#/{tab}")
            expect(page.get_by_role("tabpanel")).to_be_visible()
            return Visit(page)

        yield open_page
    assert not faults
