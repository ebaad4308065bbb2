"""The manual's examples run and give the answers shown, and its tables and links are complete.

A `bash` or `python` block is an example. A page's examples in one language run as one script, after
those of the README, whose models they may use. A block straight after an example is its answer:
`text` is all that it prints, and `json` or `jsonc` is part of the last document that it prints.
Commands that should not run, such as those that install, go in `sh` blocks.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from marginline import Settings
from tests.server import Server

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]

EXAMPLE = re.compile(
    r"^```(bash|python)\n(.*?)^```\n(?:\s*```(text|jsonc?)\n(.*?)^```)?", re.DOTALL | re.MULTILINE
)
INTERPRETERS = {"bash": ["bash", "-e"], "python": [sys.executable]}
END = "(end of example)"
PRINT_END = {"bash": f"echo '{END}'\n", "python": f"print('{END}')\n"}


class Example(NamedTuple):
    language: str
    code: str
    answer_language: str
    answer: str


def examples_of(page):
    return [Example(*parts) for parts in EXAMPLE.findall(page.read_text())]


def run_examples(page, server, folder):
    """Yields each example of a page with what it printed."""
    examples = examples_of(page)
    for language in dict.fromkeys(example.language for example in examples):
        steps = [example for example in examples if example.language == language]
        code = "".join(step.code + PRINT_END[language] for step in steps)
        script = folder / f"examples.{language}"
        script.write_text(
            re.sub(r"(localhost|127\.0\.0\.1):8000", f"127.0.0.1:{server.port}", code)
        )
        printed = subprocess.check_output(
            [*INTERPRETERS[language], script],
            cwd=folder,
            env=os.environ | {"no_proxy": "127.0.0.1"},
            text=True,
            timeout=300,
        )
        yield from zip(steps, printed.split(f"{END}\n")[:-1], strict=True)


def last_document(text):
    document, end = json.JSONDecoder().raw_decode(text)
    rest = text[end:].strip()
    return last_document(rest) if rest else document


def assert_shows(shown, actual):
    if isinstance(shown, dict):
        for key in shown:
            assert_shows(shown[key], actual[key])
    elif isinstance(shown, list):
        for pair in zip(shown, actual, strict=True):
            assert_shows(*pair)
    else:
        assert actual == pytest.approx(shown, abs=1e-6)


def check_examples(page, server, folder):
    for example, printed in run_examples(page, server, folder):
        if example.answer_language == "text":
            assert printed.strip().splitlines() == example.answer.strip().splitlines()
        elif example.answer:
            shown = json.loads(re.sub(r"\s//.*", "", example.answer))
            assert_shows(shown, last_document(printed))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def server():
    with Server("--in-memory") as server:
        yield server


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=name_of)
def test_the_examples_give_the_answers_shown(page, server, tmp_path):
    for each in dict.fromkeys([README, page]):
        check_examples(each, server, tmp_path)


def test_every_setting_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
