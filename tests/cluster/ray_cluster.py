"""A real Ray cluster on loopback, for tests and benchmarks.

A head node asks cloud metadata addresses when it starts. So a cluster starts only inside a network
namespace that has nothing but loopback, and whatever uses it must run in there too:

    subprocess.run(isolated([sys.executable, "script.py"]))

and in script.py:

    with RayCluster(nodes=2) as cluster:
        ...  # start a server with `cluster.environment` added to its own
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from marginline.worker.environment import numba_cache
from tests.worker.support import eventually, gone

_PORT = 6379  # always free, as the namespace is our own


def isolated(command):
    """`command` with only loopback. Every process that it starts ends with it."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    # With no name server listed, even a look-up stays on loopback. The mount is private.
    script = 'ip link set lo up && mount --bind /dev/null /etc/resolv.conf && "$@"'
    return ["unshare", *as_root, *namespaces, "sh", "-c", script, "sh", *command]


def obstacle():
    """Why no cluster can start on this machine, or None."""
    if find_spec("ray") is None:
        return 'pip install ".[ray]" to test on Ray'
    if not shutil.which("unshare") or subprocess.run(isolated(["true"])).returncode:
        return "a test cluster needs a network namespace, made with `unshare` and `ip`"
    return None


class RayCluster:
    """`nodes` nodes of `cpus` each, the first of them the head."""

    def __init__(self, nodes=2, cpus=1):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("Start a cluster only from a command run through `isolated`.")
        self._size, self._cpus = nodes, cpus
        self._home = Path(tempfile.mkdtemp(prefix="ray-"))
        (self._home / "ray_bootstrap_config.yaml").write_text("{}")
        self._host, self._nodes = None, []
        self.address = f"127.0.0.1:{_PORT}"
        self.environment = {
            "MARGINLINE_RAY_ADDRESS": self.address,
            "RAY_TMPDIR": str(self._home),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            # A head reports even that its statistics are off.
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._home)

    def start(self):
        """Start whichever nodes are missing."""
        scratch = {"HOME": str(self._home), "NUMBA_CACHE_DIR": str(numba_cache())}
        script = Path(__file__).with_name("ray_nodes.py")
        self._host = self._host or subprocess.Popen(
            [sys.executable, "-P", script, str(self._cpus), str(_PORT)],
            env=os.environ | self.environment | scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        while len(self._nodes) < self._size:
            print(file=self._host.stdin, flush=True)
            pids = self._host.stdout.readline().split()
            assert pids, "the node did not start"
            self._nodes.append([psutil.Process(int(pid)) for pid in pids])

    def busy_workers(self):
        """The processes that are running a call, on every node."""
        family = psutil.Process(self._host.pid).children(recursive=True)
        return [process for process in family if _is_busy(process)]

    def kill_node(self):
        """The last one started, with no warning to the others."""
        _kill_trees(self._nodes.pop())

    def kill(self):
        if self._host:
            with self._host:
                _kill_trees([psutil.Process(self._host.pid)])
        self._host, self._nodes = None, []


def _is_busy(process):
    with suppress(psutil.NoSuchProcess):
        return process.name() == "ray::run"


def _kill_trees(roots):
    living = [root for root in roots if not gone(root.pid)]
    processes = [process for root in living for process in [root, *root.children(recursive=True)]]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: all(gone(process.pid) for process in processes))
