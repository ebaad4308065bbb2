import tempfile

import pytest

from marginline.worker.environment import fingerprint, numba_cache

fresh_cache = numba_cache.__wrapped__


@pytest.mark.parametrize(("edited", "matters"), [("step", True), ("sizes", True), ("api", False)])
def test_the_cache_changes_with_whatever_compiled_code_can_hold(tmp_path, edited, matters):
    package = tmp_path / "marginline"
    package.mkdir()
    imports = "from marginline.numerics.compiled import compiled\n"
    imports += "from marginline.sizes import BLOCK\n"
    for name, source in {"step": imports, "sizes": "BLOCK = 8", "api": ""}.items():
        (package / f"{name}.py").write_text(source)
    before = fingerprint(package)
    with (package / f"{edited}.py").open("a") as module:
        module.write("0")
    assert (fingerprint(package) != before) == matters


def test_the_cache_is_in_the_chosen_folder_or_else_one_that_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    folder = fresh_cache()
    assert folder.parent == tmp_path
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder))
    assert fresh_cache() == folder

    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert fresh_cache() == tmp_path / "home" / "marginline" / folder.name

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert fresh_cache().is_relative_to(tmp_path)
