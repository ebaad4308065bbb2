"""What a child process starts with: no secrets, one BLAS thread, and a safe Numba cache."""

import hashlib
import os
import re
import tempfile
from functools import cache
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
    """A folder for this very source: Numba alone misses a change in the file of a callee."""
    base = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("marginline"))
    if base.name.startswith(_CACHE_PREFIX):  # inherited from another of our processes
        base = base.parent
    folder = base / (_CACHE_PREFIX + fingerprint(_PACKAGE))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # no home to write in, so compile once for each run of the server
        return Path(tempfile.mkdtemp()) / folder.name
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


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
