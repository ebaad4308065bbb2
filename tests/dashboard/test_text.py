"""Users' names stay text, in the page and in the shell."""

import csv
import io
import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

COLUMNS = ["<img src=x onerror=alert(1)>", "it's $(touch made) `touch made`", "$x^2$ &amp;"]
CLASSES = ["<b>bold</b>", "$\\alpha$'"]


def awkward_file():
    text = io.StringIO()
    rows = [[row, row % 3, row % 4, CLASSES[row > 5]] for row in range(12)]
    csv.writer(text).writerows([[*COLUMNS, "label"], *rows])
    return text.getvalue()


def test_markup_and_formulas_stay_text(screen):
    screen.open().upload("<i>$data$.csv", awkward_file())
    screen.page.get_by_label("Slice").check()
    screen.settle()["#x"].select_option(COLUMNS[0])
    screen.settle()["#y"].select_option(COLUMNS[2])
    expect(screen["#title"]).to_have_text("Linear SVM on <i>$data$.csv")
    screen["#model-name"].fill("<i>mine")
    screen.press("Save model")

    expect(screen["#title"]).to_have_text("<i>mine")
    expect(screen["#models b"].first).to_have_text("<i>mine")
    expect(screen["#drawing .name"]).to_have_text([COLUMNS[0], COLUMNS[2]])
    expect(screen["#confusion th[scope=row]"]).to_have_text(sorted(CLASSES))
    expect(screen["#legend li"]).to_contain_text(sorted(CLASSES))
    expect(screen["#warnings"]).to_contain_text("$(touch made)")
    expect(screen["main :is(img, i), #stage b, #confusion b"]).to_have_count(0)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.parametrize("long_body", [False, True])
@pytest.mark.chromium_only
def test_the_copied_call_runs_in_a_shell_and_holds_no_key(locked_screen, tmp_path, long_body):
    screen = locked_screen.sign_in("full-key")
    header, _, rows = awkward_file().partition("\n")
    screen.upload("awkward.csv", f"{header}\n{rows * (20 if long_body else 1)}")
    screen.open(f'data={screen.state("data")}&edits={{"0":null}}')
    screen.page.get_by_label("Slice").check()
    screen.settle()["#x"].select_option(COLUMNS[1])
    screen.settle().press("Copy curl")
    expect(screen["#copy"]).to_have_text("Copied")
    command = screen.page.evaluate("navigator.clipboard.readText()")
    assert "full-key" not in command
    assert ("<<" in command) == long_body

    shell = ["env", "MARGINLINE_API_KEY=full-key", "NO_PROXY=127.0.0.1", "sh", "-c", command]
    answer = json.loads(subprocess.run(shell, cwd=tmp_path, capture_output=True).stdout)
    assert answer["view"]["x"]["name"] == COLUMNS[1]
    assert answer["classes"] == sorted(CLASSES)
    assert not list(tmp_path.iterdir())
