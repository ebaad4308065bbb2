"""A browser tab on the dashboard, with the few measurements that its tests share."""

import re
from urllib.parse import urlsplit

import numpy as np


class Screen:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.errors, self.requests = [], []
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        if page.context.browser.browser_type.name == "firefox":  # which logs no refusal itself
            page.on("response", self._log_refusal)
        page.on("request", lambda request: self.requests.append(request.url))

    def _log_refusal(self, response):
        if response.status >= 400:
            self.errors.append(f"a status of {response.status} from {response.url}")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def open(self, state=""):
        self.page.goto(f"{self.url}/#{state}")
        return self.settle()

    def sign_in(self, key, settle=True):
        self.page.goto(self.url)
        self["#key"].fill(key)
        self.refused(401)
        self.press("Use key")
        return self.settle() if settle else self

    def settle(self):
        self.page.wait_for_selector("main[aria-busy=false]")
        return self

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def type(self, selector, text):
        """Key by key, in place of what is there. In Firefox, no `change` follows a `fill`."""
        self[selector].press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def hold(self, url):
        """Hold back the next such request. The function returned waits for its route."""
        routes = []
        self.page.route(url, lambda route: routes.append(route), times=1)

        def held():
            for _ in range(1000):
                if routes:
                    return routes[0]
                self.page.wait_for_timeout(20)
            raise AssertionError(f"nothing asked for {url}")

        return held

    def choose_file(self, name, text, control="#file"):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        self[control].set_input_files(file)

    def upload(self, name, text):
        self.choose_file(name, text)
        self.press("Use this table")
        self.page.wait_for_url(re.compile("data=ds_"))
        return self.settle()

    def state(self, name):
        """A field of the state in the URL, once it is there."""
        self.page.wait_for_url(re.compile(f"[#&]{name}="))
        return self.page.evaluate("n => new URLSearchParams(location.hash.slice(1)).get(n)", name)

    def fact(self, name):
        return self[f"#facts dt:text-is('{name}') + dd"]

    def refused(self, status):
        """Accept the line that is logged for each response of this status."""
        kept = [error for error in self.errors if f"status of {status}" not in error]
        assert kept != self.errors, f"no request was answered with {status}"
        self.errors = kept

    def other_hosts(self):
        urls = [urlsplit(url) for url in self.requests if not url.startswith(("blob:", "data:"))]
        return {url.netloc for url in urls} - {urlsplit(self.url).netloc}

    def _box(self):
        frame = self["#window rect"]
        return [float(frame.get_attribute(name)) for name in ("x", "y", "width", "height")]

    def pixel(self, view, point):
        """Where a point of the view is on the page."""
        left, top, width, height = self._box()
        plot = self["#plot"].bounding_box()
        x, y = (
            (value - view[axis]["min"]) / (view[axis]["max"] - view[axis]["min"])
            for axis, value in zip("xy", point, strict=True)
        )
        return plot["x"] + left + x * width, plot["y"] + top + (1 - y) * height

    def click(self, view, point):
        self.page.mouse.click(*self.pixel(view, point))
        self.settle()

    def drag(self, view, start, end):
        self.page.mouse.move(*self.pixel(view, start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(view, end), steps=5)
        self.page.mouse.up()
        self.settle()

    def outline(self, kind="boundary"):
        return self[f"#drawing .{kind}"].first.get_attribute("d")

    def vertices(self, view, kind="boundary"):
        """The vertices of a drawn line, in the view's coordinates."""
        left, top, width, height = self._box()
        pairs = re.split("[ML]", self.outline(kind))[1:]
        pixels = np.array([pair.split(",") for pair in pairs], dtype=float)
        shares = (pixels - (left, top + height)) / (width, -height)
        low, high = (np.array([view["x"][end], view["y"][end]]) for end in ("min", "max"))
        return low + shares * (high - low)
