"""What a release stored answers as it did, on both databases. See `save_every_kind.py`."""

import gzip
import json
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from sqlalchemy import MetaData, NullPool, create_engine, func, make_url, select

from tests.api.calls import ok
from tests.faults import calls
from tests.server import Server

FOLDERS = {
    folder.name.removesuffix("-every-kind"): folder
    for folder in sorted(Path(__file__).parent.glob("saved/*-every-kind"))
}
SAVED = {
    release: json.loads(gzip.decompress((folder / "answers.json.gz").read_bytes()))
    for release, folder in FOLDERS.items()
}
SUBJECTS = [(release, subject) for release in SAVED for subject in SAVED[release]]
STORED_MODELS = [
    (release, name) for release, name in SUBJECTS if f"imported-{name}" in SAVED[release]
]

# A model that is made after the store is opened has its own id, times and account of the fit.
OF_THE_MAKING = {"id", "model_id", "created_at", "params", "solver", "warnings"}


def copy_to_postgres(file, schema, url):
    source = create_engine(f"sqlite:///{file}", poolclass=NullPool)
    target = create_engine(make_url(url).set(drivername="postgresql+psycopg"), poolclass=NullPool)
    with target.begin() as connection:
        connection.exec_driver_sql(schema.read_text())
    tables = MetaData()
    tables.reflect(source)
    with source.connect() as reader, target.begin() as writer:
        for table in tables.sorted_tables:
            if rows := reader.execute(table.select()).mappings().all():
                writer.execute(table.insert(), rows)
            if "serial" in table.c:
                sequence = func.pg_get_serial_sequence(table.name, "serial")
                writer.execute(select(func.setval(sequence, func.max(table.c.serial))))
        writer.execute(tables.tables["jobs"].update().values(lease_ends=0))  # another clock's


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def opened(request, tmp_path_factory):
    """Gives a client of a server that has opened a release's store and ended its jobs."""

    @cache
    def client_for(release):
        folder = tmp_path_factory.mktemp("saved")
        shutil.unpack_archive(FOLDERS[release] / "store.zip", folder)
        settings = {"data_dir": folder}
        if postgres:
            settings = {"database_url": postgres.new_database()}
            schema = FOLDERS[release] / "postgres-schema.sql"
            copy_to_postgres(folder / "marginline.db", schema, settings["database_url"])
        client = servers.enter_context(Server("--workers", 1, **settings)).client
        for job in calls.everything(client, "jobs"):
            calls.ended(client, job["id"])
        return client

    postgres = request.getfixturevalue("postgres_server") if request.param == "postgres" else None
    if postgres:
        postgres.start()
    with ExitStack() as servers:
        yield client_for


@pytest.fixture
def upgraded(opened, release):
    return opened(release)


def assert_holds(answer, saved, where):
    """An answer may have gained fields since, and its numbers may be rounded otherwise."""
    if isinstance(saved, dict):
        assert saved.keys() <= answer.keys(), where
        for key, value in saved.items():
            assert_holds(answer[key], value, f"{where}/{key}")
    elif isinstance(saved, list):
        assert len(answer) == len(saved), where
        for index, value in enumerate(saved):
            assert_holds(answer[index], value, f"{where}/{index}")
    elif isinstance(saved, float):
        assert answer == pytest.approx(saved, rel=1e-6, abs=1e-6), where
    else:
        assert (type(answer), answer) == (type(saved), saved), where


def without(document, fields):
    return {field: value for field, value in document.items() if field not in fields}


@pytest.mark.parametrize("release", SAVED)
def test_every_unfinished_job_succeeds(upgraded):
    jobs = calls.everything(upgraded, "jobs")
    assert [job["error"] for job in jobs if job["error"]] == []
    assert [job["state"] for job in jobs].count("cancelled") == 1


@pytest.mark.parametrize(("release", "subject"), SUBJECTS)
def test_it_answers_as_it_did(upgraded, release, subject):
    was_stored = (release, subject) in STORED_MODELS or subject.startswith("dataset-")
    for number, each in enumerate(SAVED[release][subject]):
        request, saved = each["request"], each["answer"]
        if not was_stored:
            saved = without(saved, OF_THE_MAKING)
        elif request["method"] == "POST":
            saved = without(saved, {"warnings"})  # these are about the rows that were sent
        if (release, subject) == ("0.1.0", "customers-rbf") and "view" in saved:
            # Its slice shows no boundary, so it takes the changelog's step to keep that view.
            request = request | {"params": (request.get("params") or {}) | {"plane": "features"}}
        assert_holds(ok(upgraded.request(**request)), saved, f"{number}: {request['url']}")


@pytest.mark.parametrize(("release", "name"), STORED_MODELS)
def test_a_stored_model_exported_today_predicts_as_it_did(upgraded, release, name):
    export = ok(upgraded.get(f"/models/{name}/export")) | {"name": None}
    copy = ok(upgraded.post("/models/import", json=export))
    for each in SAVED[release][name]:
        if each["request"]["url"].endswith("/predict"):
            request = each["request"] | {"url": f"/models/{copy['id']}/predict"}
            saved = without(each["answer"], OF_THE_MAKING)
            assert_holds(ok(upgraded.request(**request)), saved, name)


def test_stored_documents_have_the_fields_that_were_added(opened):
    upgraded = opened("0.1.0")
    for name in (name for release, name in STORED_MODELS if release == "0.1.0"):
        model = ok(upgraded.get(f"/models/{name}"))
        assert model["diagnostics"] == []
        assert model["metrics"]["cross_validation"] is None
        export = ok(upgraded.get(f"/models/{name}/export")) | {"name": None}
        copy = ok(upgraded.post("/models/import", json=export))
        due = without(copy, {"id", "name", "created_at", "dataset_id"}) | {"imported": False}
        assert_holds(model, due, name)
    for dataset in calls.everything(upgraded, "datasets"):
        assert dataset["encoding"] is None
        assert all(each["unit"] is None for each in dataset["columns"] if each["type"] == "number")
