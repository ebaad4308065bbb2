"""The API's real messages, as the page words them."""

import re

from tests.api.calls import fit, generate, ok, refused, upload

API_TERMS = re.compile(r'`|\?\w+[=:]|[a-z]_[a-z]|"\w+"|(^| )/\w|\w=\w')


def table(header, line, rows=30):
    return "\n".join([header, *map(line, range(rows))])


def messages(api):
    def refusal(content, route="/svm/fit", status=422, **fields):
        dataset = upload(api, content)["id"]
        return refused(api.post(route, json={"dataset": dataset, **fields}), status)

    two = "a,label\n1,x\n2,y\n3,x\n4,y\n"
    yield refused(api.post("/datasets", content='a,label\n"1,234",x\n'))
    yield refused(api.post("/datasets?encoding=utf-8", content=b"a,label\n\xe9,x\n"))
    yield refused(api.post("/datasets?type=x1:text", content="1 1:2\n-1 1:3\n"))
    yield from upload(api, "é,label\n1,café\n2,thé\n".encode("cp1252"))["warnings"]
    yield from upload(api, "a,b\nc,d\ne,f\n")["warnings"]
    yield refusal("a,b\n1,x\n2,y\n")
    yield refusal(table("a,label", lambda n: f"{n or 'about 3'},{n % 2}"))
    yield refusal("day,label\n01/02/2024,x\n03/04/2024,y\n")
    yield refusal(table("a,label", lambda n: f"{n % 3},{n}", 300), status=413)
    yield refusal(two, task="regress")
    yield refusal(two, task="novelty", kernel="linear")
    yield refusal(two, C=1e300)
    yield refusal(two, validation_fraction=2)
    yield refusal(two, "/perceptron/train", learning_rate=-1, minibatch_size=0)
    yield from fit(api, upload(api, table("id,a,label", lambda n: f"{n},{n % 5},{n % 2}"))["id"])[
        "warnings"
    ]
    moons = generate(api, "moons", rows=60)
    model = fit(api, moons, kernel="rbf", gamma=1000, C=100)
    yield from model["warnings"]
    for query in ("plane=normal", "x=x0&y=x0", "epoch=1", "plane=score&x=x0"):
        yield refused(api.get(f"/models/{model['id']}/margins?{query}"))
    ok(api.put("/names/held", json={"model": model["id"]}))
    yield refused(api.delete(f"/models/{model['id']}"), 409).replace(model["id"], "")


def in_page_terms(screen, texts):
    script = "async texts => texts.map((await import('./dashboard/problem.js')).inPageTerms)"
    return screen.open().page.evaluate(script, texts)


def test_no_message_speaks_of_a_parameter_or_a_field(screen, api):
    technical = [message for message in messages(api) if API_TERMS.search(message)]
    assert len(technical) >= 18
    assert [text for text in in_page_terms(screen, technical) if API_TERMS.search(text)] == []


def test_the_users_own_names_stay_as_they_are(screen):
    texts = ["Column 'class_weight' is empty.", "The file's label is '`scale`'."]
    assert in_page_terms(screen, texts) == texts
