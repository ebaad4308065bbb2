"""What a child process starts with: no secrets, one BLAS thread, and a safe Numba cache."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

from marginline.limits import MB

_PACKAGE = Path(__file__).parents[1]
_CACHE_PREFIX = "marginline-numba-"
_USES_NUMBA = rb"^(from|import) (marginline\.numerics\.compiled|numba)\b"
_SECRETS = ("MARGINLINE_", "PG", "POSTGRES", "DATABASE_URL")
_BLAS_THREADS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# Faulting in fresh pages can be half of a fit, so glibc reuses freed ones and asks for huge ones.
_MALLOC = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * MB),
    "MALLOC_TRIM_THRESHOLD_": str(256 * MB),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


def child_environment(*also_withheld: str) -> dict[str, str]:
    withheld = _SECRETS + also_withheld
    kept = {key: text for key, text in os.environ.items() if not key.upper().startswith(withheld)}
    pinned = dict.fromkeys(_BLAS_THREADS, "1")
    return _MALLOC | kept | pinned | {"NUMBA_CACHE_DIR": str(numba_cache())}


def use_numba_cache() -> None:
    """For a process that runs compiled code itself. Call it before Numba is imported."""
    os.environ["NUMBA_CACHE_DIR"] = str(numba_cache())


@cache
def numba_cache() -> Path:
    """A folder for this very source: Numba alone misses a change in the file of a callee.

    Numba will not even read a cache that it cannot write, so one such as an image's is copied.
    """
    name = f"{_CACHE_PREFIX}{fingerprint(_PACKAGE)}-{sys.implementation.cache_tag}"
    name += f"-{version('numba')}"
    home = platformdirs.user_cache_path("marginline")
    chosen = Path(os.environ.get("NUMBA_CACHE_DIR") or home)
    if chosen.name.startswith(_CACHE_PREFIX):  # inherited from another of our processes
        chosen = chosen.parent
    for base in (chosen, home):
        with suppress(OSError):
            return _writable(base / name, starting_from=chosen / name)
    return _writable(Path(tempfile.mkdtemp(), name), starting_from=chosen / name)


def _writable(folder: Path, starting_from: Path) -> Path:
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.exists():
        # It appears whole or not at all. Another process may be first, or there may be no original.
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft, suppress(OSError):
            shutil.copytree(starting_from, Path(draft, "copy"))
            Path(draft, "copy").rename(folder)
    folder.mkdir(mode=0o700, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def fingerprint(package: Path) -> str:
    """A digest of the modules with compiled code, and of those they could take constants from."""
    sources = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_bytes()
        for path in package.rglob("*.py")
    }
    compiled = {name for name, source in sources.items() if re.search(_USES_NUMBA, source, re.M)}
    imported = {
        module.decode()
        for name in compiled
        for module in re.findall(rb"^from (\S+) import", sources[name], re.M)
    }
    relevant = sorted(compiled | (imported & sources.keys()))
    return hashlib.sha256(b"".join(sources[name] for name in relevant)).hexdigest()[:16]
