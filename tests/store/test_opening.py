import stat
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from marginline.errors import CannotStart, Unavailable
from marginline.settings import Settings
from marginline.store import Store, schema
from marginline.store.migrations import VERSION_TABLE
from marginline.store.sqlite import FILE_NAME
from tests.store import samples
from tests.store.fixtures import lasting, on_sqlite
from tests.store.postgres import free_port


def python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def test_the_migrations_build_the_tables_that_the_code_uses(store):
    with store.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


@lasting
def test_a_store_from_a_newer_version_is_refused(open_store):
    store = open_store()
    samples.execute(store, text(f"UPDATE {VERSION_TABLE} SET version_num = '9000'"))
    store.close()
    for _ in range(2):  # the first refusal holds no lock
        with pytest.raises(CannotStart, match="newer Marginline"):
            open_store()


@on_sqlite
def test_a_folder_has_one_server_and_is_private(open_store, settings):
    first = open_store()
    first.datasets.add(samples.dataset(), None)
    with pytest.raises(CannotStart, match="Another Marginline server"):
        open_store()
    script = "import sys; from marginline import store, Settings; "
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        python(script + "store.Store(Settings(data_dir=sys.argv[1]))", settings.data_dir)
    assert "Another Marginline server" in refusal.value.stderr
    for path in [settings.data_dir, *settings.data_dir.iterdir()]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    assert first.ping()
    first.close()
    assert not first.ping()
    with pytest.raises(Unavailable):
        first.datasets.add(samples.dataset(), None)
    assert open_store().ping()


def test_an_unusable_folder_is_named(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(CannotStart, match=f"{tmp_path}: file is not a database"):
        Store(Settings(data_dir=tmp_path))
    with pytest.raises(CannotStart, match="--data-dir"):
        Store(Settings(data_dir=tmp_path / FILE_NAME))


@pytest.mark.parametrize(
    "url", ["postgres://me:hush@127.0.0.1:{port}/db", "mysql://me:hush@127.0.0.1/db", "hush"]
)
def test_a_wrong_database_url_is_refused_without_showing_it(url):
    with pytest.raises(CannotStart, match="MARGINLINE_DATABASE_URL") as refusal:
        Store(Settings(database_url=url.format(port=free_port())))
    assert "hush" not in str(refusal.value)


def test_a_missing_driver_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(CannotStart, match=r'pip install "\.\[postgres\]"'):
        Store(Settings(database_url="postgresql://127.0.0.1/db"))


@on_sqlite
def test_a_warm_start_imports_nothing_heavy(store, settings):
    store.close()
    script = """
import sys
from marginline import Settings
from marginline.store import Store
import marginline.worker.dispatcher
Store(Settings(data_dir=sys.argv[1]))
print({"alembic", "numba", "polars", "psycopg", "ray", "sklearn"} & sys.modules.keys())
"""
    assert python(script, settings.data_dir) == "set()"
