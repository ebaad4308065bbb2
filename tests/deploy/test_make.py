"""What `make run` does before it installs anything."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def make(tmp_path):
    """Runs a target in an empty clone, with this Python after it has run `prelude`."""
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(Path(__file__).parents[2] / name, tmp_path)

    def run(target, prelude=""):
        (tmp_path / "sitecustomize.py").write_text(f"import sys\n{prelude}")
        python = f"PYTHON=PYTHONPATH=. {sys.executable}"
        return subprocess.run(
            ["make", target, python], cwd=tmp_path, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("minor", [10, 99])
def test_an_unsupported_python_is_named(make, tmp_path, minor):
    run = make("run", f"sys.version_info = (3, {minor}, 0)")
    assert run.returncode != 0
    assert f"this is 3.{minor}" in run.stderr
    assert not (tmp_path / ".venv").exists()


def test_a_half_made_environment_is_not_left(make, tmp_path):
    no_pip = "import venv; venv.EnvBuilder._setup_pip = lambda *_: sys.exit('no ensurepip')"
    assert "no ensurepip" in make("run", no_pip).stderr
    assert not (tmp_path / ".venv").exists()


def test_a_broken_environment_is_made_again_and_a_sound_one_kept(make, tmp_path):
    folder = tmp_path / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (folder / "installed").touch()
    assert make(".venv/pyvenv.cfg").returncode == 0
    assert (folder / "bin" / "pip").exists()
    assert not (folder / "installed").exists()

    (folder / "installed").touch()
    assert make(".venv/installed").returncode == 0
    assert not (folder / "bin" / "marginline").exists()
