"""A visitor: real Chromium, offline, which notes every request and every complaint."""

import shutil
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {
    "viewport": {"width": 360, "height": 740},
    "is_mobile": True,
    "has_touch": True,
    "device_scale_factor": 2,
}


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


class Visitor:
    def __init__(self, browser, path, fragment="", **screen):
        self.context = browser.new_context(
            offline=True, **({"reduced_motion": "reduce"} | (screen or DESKTOP))
        )
        self.page, self.complaints, self.requests = self.context.new_page(), [], []
        self.is_touching = screen.get("has_touch", False)
        self.page.set_default_timeout(30_000)
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(error.stack))
        self.page.on("dialog", lambda dialog: self.complaints.append(dialog.message) or dialog.dismiss())
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(path.as_uri() + fragment)

    def ready(self):
        self.page.wait_for_selector("#show")
        self.drawn()
        return self

    def drawn(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def leave(self, pages_opened=1):
        """Nothing was fetched but the pages themselves, nothing was wrong, and nothing stuck out."""
        assert self.page.evaluate(
            "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
        )
        assert not self.complaints and len(self.requests) == pages_opened, (self.complaints, self.requests)
        self.context.close()

    def text(self, name):
        return " ".join(self.page.inner_text(f"#{name}").split())

    def waits_for(self, name, words):
        self.page.locator(f"#{name}", has_text=words).wait_for()
        self.drawn()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def touch(self, selector, x, y):
        element = self.page.locator(selector)
        (element.tap if self.is_touching else element.click)(position={"x": x, "y": y})

    def pixels_of(self, xy):
        """Where places of the projection's plane lie on the map."""
        return np.array(
            self.page.evaluate(
                """(places) => {
                    const { plane, reel: { rect } } = show.player.map;
                    const on = (value, axis) => (value - rect[axis]) / rect[axis + 2] * look.span;
                    return places.map(([x, y]) => [plane.x(on(x, 0)), plane.y(on(y, 1))]);
                }""",
                np.asarray(xy).tolist(),
            )
        )

    def ground_at(self, xy):
        """The colours that the screen has there, from under the marks."""
        style = "#map canvas:nth-of-type(n + 3), .zoom { visibility: hidden }"
        shot = Image.open(BytesIO(self.page.locator("#map").screenshot(style=style, scale="css")))
        columns, rows = self.pixels_of(xy).astype(int).T
        return np.array(shot.convert("RGB"), float)[rows, columns]

    def layers(self, kind):
        return self.page.evaluate(
            "(kind) => show.player.map.layers.filter((each) => each.kind === kind)", kind
        )
