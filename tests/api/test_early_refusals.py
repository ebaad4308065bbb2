"""A mistaken request is refused before it is queued, in the words that its job would use."""

import pytest

from tests.api.calls import ASYNC, refused, upload


@pytest.fixture(scope="module", params=[300, 70_000], ids=["by its rows", "by its summary"])
def dataset(client, request):
    lines = [f"{row % 17},{row % 5},s{row % 120},{row % 2}\n" for row in range(request.param)]
    return upload(client, "age,visits,shop,y\n" + "".join(lines))["id"]


@pytest.mark.parametrize(
    ("path", "fields", "status"),
    [
        ("/svm/fit", {"label": "why"}, 422),
        ("/svm/fit", {"label": "shop"}, 413),
        ("/svm/fit", {"features": ["age", "vists"]}, 422),
        ("/svm/fit", {"features": ["Y"]}, 422),
        ("/svm/fit", {"task": "novelty", "exclude": ["shops"]}, 422),
        ("/svm/tune", {"group": "shops"}, 422),
        ("/svm/tune", {"include": ["age"], "exclude": ["age"]}, 422),
        ("/perceptron/train", {"time": "day"}, 422),
        ("/perceptron/train", {"weight": "y"}, 422),
    ],
)
def test_the_refusal_is_that_of_the_job(client, dataset, path, fields, status):
    def newest_job():
        return client.get("/jobs", params={"limit": 1}).json()["items"][0]

    body = {"dataset": dataset, **fields}
    client.post(path, json=body)
    job = newest_job()
    assert refused(client.post(path, json=body, headers=ASYNC), status) == job["error"]["detail"]
    assert newest_job() == job
