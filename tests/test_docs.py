"""The manual's examples run, and its tables are complete."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from marginline import Settings
from tests.server import Server

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def answers(server, script, folder):
    """The JSON documents that a shell script prints."""
    script = script.replace("localhost:8000", f"localhost:{server.port}")
    environment = os.environ | {"no_proxy": "localhost"}
    text = subprocess.check_output(
        ["bash", "-e", "-c", script], cwd=folder, env=environment, text=True
    )
    found = []
    while text:
        document, end = json.JSONDecoder().raw_decode(text)
        found, text = [*found, document], text[end:]
    return found


def assert_shows(shown, actual):
    if isinstance(shown, dict):
        for key in shown:
            assert_shows(shown[key], actual[key])
    elif isinstance(shown, list):
        for pair in zip(shown, actual, strict=True):
            assert_shows(*pair)
    else:
        assert actual == pytest.approx(shown, abs=1e-6)


def test_the_examples_run(tmp_path):
    margins, own_data = blocks("README.md", "bash")
    with Server("--in-memory") as server:
        shown = json.loads(blocks("README.md", "jsonc")[0].partition("//")[0])
        assert_shows(shown, answers(server, margins, tmp_path)[-1])
        assert answers(server, own_data, tmp_path)[-1]["labels"] == ["yes"]
        for page in ("docs/why.md", "docs/exports.md"):
            for script, shown in zip(blocks(page, "bash"), blocks(page, "json"), strict=True):
                assert_shows(json.loads(shown), answers(server, script, tmp_path)[-1])
        pages = ("README.md", "docs/api.md", "docs/exports.md")
        for script in (each for page in pages for each in blocks(page, "python")):
            script = script.replace("localhost:8000", f"127.0.0.1:{server.port}")
            subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_every_setting_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
