import functools
import os
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.guide import code_block
from tests.dashboard.screen import Screen
from tests.server import Server

PATIENCE = 60_000  # milliseconds; a first fit may wait for Numba to compile
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    # Nothing resolves but loopback, and one name for it that the server counts as foreign.
    "--host-resolver-rules=MAP app.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The same for Firefox.
PREFERENCES = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "network.dns.localDomains": "app.test",
}


@pytest.fixture(scope="session")
def browser_path():
    path = os.environ.get("MARGINLINE_TEST_BROWSER") or shutil.which("chromium")
    if not path:
        pytest.skip("install Chromium, or set MARGINLINE_TEST_BROWSER, to test the dashboard")
    return path


@pytest.fixture(scope="module")
def browser(browser_path):
    """For one module at a time: while Playwright is open, it keeps an event loop running."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if "firefox" in Path(browser_path).name:
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=browser_path, firefox_user_prefs=PREFERENCES
            )
        else:
            yield playwright.chromium.launch(executable_path=browser_path, args=FLAGS)


@pytest.fixture(scope="session")
def server(browser_path):
    with Server("--in-memory", "--workers", 1) as server:
        yield server


@pytest.fixture(scope="session")
def api(server):
    return server.client


@pytest.fixture(scope="session")
def reference(api):
    return api.post("/datasets/generate", json={"kind": "fixed_covariance"}).json()["id"]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder, and the other origin that serves it."""
    folder = tmp_path_factory.mktemp("site")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        yield folder, f"http://app.test:{files.server_port}"
        files.shutdown()


@pytest.fixture(scope="session")
def locked_server(browser_path, site):
    keys = {"api_key": "full-key", "read_key": "read-key"}
    with Server("--in-memory", "--workers", 1, cors_origins=site[1], **keys) as server:
        yield server


@pytest.fixture
def demo(locked_server):
    """The margins of the model that the guide's curl call fits."""
    body = re.search(r"-d '(.*)'", code_block("bash"))[1]
    locked_server.client.post("/svm/fit", content=body).raise_for_status()
    return locked_server.client.get("/models/demo/margins").json()


@pytest.fixture
def open_screen(browser, request):
    """Opens tabs, each of which must end with a clean console and no call to another host."""
    screens = []

    def open_screen(server="server", **options):
        options.setdefault("viewport", {"width": 1400, "height": 900})
        if browser.browser_type.name == "chromium":
            options["permissions"] = ["clipboard-read", "clipboard-write"]
        context = browser.new_context(**options)
        context.set_default_timeout(PATIENCE)
        screens.append(Screen(context.new_page(), request.getfixturevalue(server).url))
        return screens[-1]

    yield open_screen
    for screen in screens:
        screen.page.context.close()
        assert screen.errors == []
        assert screen.other_hosts() == set()


@pytest.fixture
def screen(open_screen):
    return open_screen()


@pytest.fixture
def locked_screen(open_screen):
    return open_screen("locked_server")
