"""In public files, row numbers are left out and no measurement is mistaken for them."""

import pytest

from tests.api.calls import train, upload

LEFT_OUT = {"identifier", "label_copy", "side_note"}

# By file: the label, if the file does not say, and the columns that only number its rows.
FILES = {
    "a1a": (None, []),
    "abalone.csv": (None, []),
    "banana.csv": ("x0", []),
    "bank.csv": (None, []),
    "concrete.csv": ("age", []),
    "ecoli.csv": (None, []),
    "esl_mixture.csv": (None, []),
    "glass.csv": (None, ["x0"]),
    "heart_scale": (None, []),
    "ionosphere.csv": (None, []),
    "letter.csv": ("letter", []),
    "magic04.csv": (None, []),
    "mammography.csv": (None, []),
    "penguins.csv": ("species", []),
    "pima.csv": (None, []),
    "spambase.csv": ("spam", []),
    "svmguide1": (None, []),
    "taxis.csv": ("payment", []),
    "titanic_raw.csv": ("survived", []),
    "winequality-white.csv": ("quality", []),
}


def left_out(model):
    found = [each for each in model["diagnostics"] if each["code"] in LEFT_OUT]
    return {column: each["code"] for each in found for column in each["columns"]}


@pytest.mark.parametrize("name", FILES)
def test_only_row_numbers_are_taken_for_identifiers(client, data, name):
    label, identifiers = FILES[name]
    dataset = upload(client, (data / name).read_bytes())
    model = train(client, dataset["id"], label=label, epochs=1)
    assert left_out(model) == dict.fromkeys(identifiers, "identifier")
    numbers = {column["name"] for column in dataset["columns"] if column["type"] == "number"}
    assert numbers - {model["label"], *model["features"]} == set(identifiers)


def test_titanic_with_its_label_in_words_too(client, data):
    header, *lines = (data / "titanic_raw.csv").read_text().splitlines()
    lines = [f"{line},{'yes' if line.startswith('1') else 'no'}" for line in lines]
    dataset = upload(client, "\n".join([f"{header},alive", *lines]), label="survived")
    model = train(client, dataset["id"], epochs=1)
    assert left_out(model) == {"alive": "label_copy"}
    assert "alive" not in model["features"]
