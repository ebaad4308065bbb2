import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from marginline.data.summary import Size
from marginline.errors import Damaged, InvalidInput, NotFound, StorageFull, Unavailable
from marginline.numerics.arrays import Packed
from marginline.store import blobs, schema
from marginline.store.faults import storage_full
from marginline.store.records import PAGE_BYTES
from tests.store import samples
from tests.store.fixtures import lasting, on_sqlite
from tests.store.samples import blob_ids, execute, ids
from tests.worker.support import eventually

ODD_TEXTS = ["", "\0", "a\0b", "\ud800", "%", "' OR 1=1 --", "9" * 100_000, "ds_" + "0" * 24, "٣"]


@pytest.mark.parametrize("chunks", [0, 0.001, 1, 2.5])
def test_a_dataset_comes_back_whole_and_leaves_nothing(store, chunks):
    packed = samples.bulky(chunks)
    added = store.datasets.add(packed, "né")
    assert added == {"id": added["id"], "name": "né", "created_at": added["created_at"], "rows": 1}
    assert datetime.fromisoformat(added["created_at"]).tzinfo == UTC
    assert store.datasets.get(added["id"]) == added
    assert bytes(store.datasets.load(added["id"])) == packed.blob
    store.datasets.delete(added["id"])
    for use in (store.datasets.get, store.datasets.load, store.datasets.delete):
        with pytest.raises(NotFound, match=added["id"]):
            use(added["id"])
    assert blob_ids(store) == set()
    assert samples.count(store, schema.loose_blobs) == 0


def test_a_size_is_read_once_and_ends_with_its_dataset(store, monkeypatch):
    summary = {"rows": 10, "columns": [{"name": "age"}, {"name": "embedding", "length": 4}]}
    id = store.datasets.add(Packed(summary, b""), None)["id"]
    assert store.datasets.size(id) == Size(rows=10, cells=50)
    monkeypatch.setattr(store.datasets, "get", lambda _: pytest.fail("the summary was read again"))
    assert store.datasets.size(id) == Size(rows=10, cells=50)
    store.datasets.delete(id)
    with pytest.raises(NotFound, match=id):
        store.datasets.size(id)


def test_pages_are_newest_first_and_steady_under_changes(store):
    added = [store.datasets.add(samples.dataset(), None)["id"] for _ in range(5)]
    first = store.datasets.list(2, None)
    store.datasets.add(samples.dataset(), None)
    store.datasets.delete(added[3])
    rest = store.datasets.list(3, first["next"])
    assert ids(first) + ids(rest) == added[::-1]
    assert rest["next"] is None


def test_a_page_of_wide_documents_ends_early(store):
    widths = [PAGE_BYTES // 3] * 3 + [PAGE_BYTES * 2]
    added = [store.datasets.add(Packed({"x": "x" * width}, b""), None)["id"] for width in widths]
    pages = [store.datasets.list(100, None)]
    while pages[-1]["next"]:
        pages.append(store.datasets.list(100, pages[-1]["next"]))
    assert [ids(page) for page in pages] == [[added[3]], [added[2], added[1]], [added[0]]]


def test_any_text_is_safe_as_an_id_name_or_cursor(store):
    datasets, models, jobs = store.datasets, store.models, store.jobs
    lookups = [datasets.get, datasets.load, datasets.delete, models.get, models.load, models.delete]
    for text in ODD_TEXTS:
        for look_up in [*lookups, jobs.get, jobs.events, store.queue.cancel]:
            with pytest.raises(NotFound) as refusal:
                look_up(text)
            assert len(str(refusal.value).encode()) < 300
        for collection in (datasets, models, jobs):
            with pytest.raises(InvalidInput, match="cursor"):
                collection.list(10, text)
        assert models.list(10, None, text, text)["items"] == []
    for text in set(ODD_TEXTS) - {"\ud800"}:
        added = models.add(samples.model(), text)
        assert (models.get(text), added["name"]) == (added, text)
    with pytest.raises(InvalidInput):
        models.add(samples.model(), "\ud800")


def test_a_name_means_its_newest_model(store):
    models = store.models
    old = models.add(samples.model(), "churn")["id"]
    assert models.peek("churn") is None
    loaded = models.load("churn")
    scores = loaded.model.predict(np.array([[0.0, 0], [6, 8]])).scores
    assert scores == pytest.approx([-1, 1])
    assert models.peek("churn") is models.peek(old) is loaded

    new = models.add(samples.model(), "churn")["id"]
    other = models.add(Packed({"kind": "perceptron"}, b""), old)["id"]
    assert models.load("churn").id == models.get("churn")["id"] == new
    assert models.get(old)["id"] == old  # an id comes before a name
    assert (
        ids(models.list(10, None, "churn", None)) == ids(models.list(10, kind="svm")) == [new, old]
    )
    assert ids(models.list(10, kind="perceptron")) == [other]

    with pytest.raises(NotFound):
        models.delete("churn")
    models.delete(new)
    assert models.peek(new) is None
    assert models.load("churn") is loaded


def test_the_registry_drops_what_was_used_least_lately(open_store):
    models = open_store(max_registry_bytes=5 * len(samples.model().blob) + 2 * 16_384).models
    a, b, c = (models.add(samples.model(), None)["id"] for _ in range(3))
    for id in (a, b, a, c):
        models.load(id)
    assert [bool(models.peek(id)) for id in (a, b, c)] == [True, False, True]
    assert models.load(b).id == b


def test_a_model_deleted_while_it_loads_is_not_remembered(store, monkeypatch):
    id = store.models.add(samples.model(), "churn")["id"]
    read = blobs.read

    def read_then_delete(*args):
        blob = read(*args)
        store.models.delete(id)
        return blob

    monkeypatch.setattr(blobs, "read", read_then_delete)
    store.models.load("churn")
    assert store.models.peek(id) is store.models.peek("churn") is None


@pytest.mark.parametrize("harm", ["flipped", "missing", "document", "undecodable"])
def test_a_damaged_model_spoils_nothing_else(store, harm):
    document, blob = samples.model()
    sound = store.models.add(samples.model(), None)["id"]
    id = store.models.add(Packed(document, b"junk" if harm == "undecodable" else blob), None)["id"]
    its_chunks = schema.chunks.c.blob_id == id
    if harm == "flipped":
        flipped = bytes(blob[:-1]) + bytes([blob[-1] ^ 1])
        execute(store, schema.chunks.update().where(its_chunks).values(content=flipped))
    elif harm == "missing":
        execute(store, schema.chunks.delete().where(its_chunks))
    elif harm == "document":
        execute(store, schema.models.update().where(schema.models.c.id == id).values(document=b"{"))
    with pytest.raises(Damaged, match=id):
        store.models.get(id) if harm == "document" else store.models.load(id)
    assert sound in ids(store.models.list(10))
    store.models.delete(id)
    assert blob_ids(store) == {store.models.load(sound).id}


@on_sqlite
@pytest.mark.parametrize("harm", ["flipped", "cut short", "missing"])
def test_a_damaged_file_spoils_nothing_else(store, harm):
    sound, id = (store.datasets.add(samples.bulky(), None)["id"] for _ in range(2))
    file = store.database.files.folder / id
    content = file.read_bytes()
    if harm == "missing":
        file.unlink()
    else:
        file.write_bytes(content[:-1] + (bytes([content[-1] ^ 1]) if harm == "flipped" else b""))
    with pytest.raises(Damaged, match=id):
        store.datasets.load(id)
    store.datasets.delete(id)
    assert blob_ids(store) == {sound}
    assert bytes(store.datasets.load(sound)) == content


@on_sqlite
def test_a_folder_that_cannot_take_files_refuses_clearly(store):
    store.database.files.folder.write_text("in the way")
    with pytest.raises(Unavailable, match="data folder cannot be used"):
        store.datasets.add(samples.bulky(), None)
    store.database.files.folder.unlink()
    kept = store.datasets.add(samples.bulky(), None)["id"]
    assert ids(store.datasets.list(10)) == [kept]


def test_a_blob_is_given_up_if_others_take_its_room_meanwhile(store, monkeypatch):
    def refuse_once_begun(size):
        if blob_ids(store):
            raise storage_full()

    monkeypatch.setattr(store.database, "require_room", refuse_once_begun)
    with pytest.raises(StorageFull):
        store.datasets.add(samples.bulky(), None)
    assert blob_ids(store) == set()


def abandon_a_blob(store):
    """Leave the bulk of one, as a server that dies before writing the row does."""
    writing = blobs.staged(store.database, "ds_unfinished", samples.bulky().blob)
    return writing, writing.__enter__()


@on_sqlite
def test_orphans_are_swept_at_the_next_start(open_store):
    store = open_store()
    kept = store.datasets.add(samples.bulky(), None)["id"]
    _writing, _ = abandon_a_blob(store)
    store.close()
    store = open_store()
    eventually(lambda: blob_ids(store) == {kept})


def test_a_blob_is_swept_only_once_its_writer_has_stalled(store):
    _writing, complete = abandon_a_blob(store)
    store.tidy()
    assert blob_ids(store) == {"ds_unfinished"}
    execute(store, schema.loose_blobs.update().values(expires_at=1))
    store.tidy()
    assert blob_ids(store) == set()
    with pytest.raises(Unavailable), store.database.write() as connection:
        complete(connection)


def test_many_threads_at_once(store):
    together = threading.Barrier(6)

    def work(number):
        together.wait()
        packed = samples.bulky(1.5 if number < 2 else 0.01 * number)
        kept, dropped = (store.datasets.add(packed, None)["id"] for _ in range(2))
        store.datasets.delete(dropped)
        assert bytes(store.datasets.load(kept)) == packed.blob
        return kept

    with ThreadPoolExecutor(6) as threads:
        kept = set(threads.map(work, range(6)))
    assert set(ids(store.datasets.list(100))) == blob_ids(store) == kept


@lasting
def test_everything_is_there_after_reopening(open_store):
    store = open_store()
    dataset, model = (
        store.datasets.add(samples.bulky(), "d"),
        store.models.add(samples.model(), "m"),
    )
    store.close()
    store = open_store()
    assert (store.datasets.get(dataset["id"]), store.models.get("m")) == (dataset, model)
    assert bytes(store.models.load("m").blob) == samples.model().blob
