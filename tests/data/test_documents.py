import pytest

from tests.data.samples import as_csv, fitted, read, types, values


def documents(count):
    return [
        f"Message {row}, which goes on for long enough " + "and on " * 9 + "!"
        for row in range(count)
    ]


def file_of(texts):
    return as_csv([["text", "y"], *([text, row % 2] for row, text in enumerate(texts))])


@pytest.mark.parametrize(("count", "longest"), [(30, 10), (30, 200_000), (6000, 200_000)])
@pytest.mark.parametrize("row", [0, 20])
def test_any_text_comes_back_whole(count, longest, row):
    texts = documents(count)
    texts[row : row + 4] = ["so, a" * longest, "🎉 très bien 👍🏽", 'one\n\n"two"\r\nthree', ""]
    table = read(file_of(texts))
    assert types(table)["text"] == "text"
    assert [each[0] or "" for each in values(table)] == texts


def test_sentences_that_repeat_are_categories():
    assert types(read(file_of(documents(30) * 3)))["text"] == "category"


def test_a_last_text_to_predict_is_not_taken_for_a_note():
    encoder = fitted(read(file_of(documents(30))), features=["text"])
    assert read("text,y\nfirst one,\nsecond one,\nTotal,\nlast one,\n", expected=encoder).rows == 4


def test_the_sms_collection_is_read_whole(data):
    table = read((data / "sms_spam.csv").read_bytes())
    assert (table.rows, types(table)) == (5574, {"type": "category", "text": "text"})
