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

from tests.worker.support import eventually, gone

_PORT = 6379  # always free, as the namespace is our own


def isolated(command):
    """`command` with only loopback. Every process that it starts ends with it."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    script = 'ip link set lo up && "$@"'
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
        self.nodes = []
        self.address = f"127.0.0.1:{_PORT}"
        self.environment = {
            "MARGINLINE_RAY_ADDRESS": self.address,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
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
        head = [
            "--head",
            f"--port={_PORT}",
            "--include-dashboard=false",
            f"--temp-dir={self._home}",
        ]
        while len(self.nodes) < self._size:
            self._start_node([f"--address={self.address}"] if self.nodes else head)

    def kill_node(self):
        """The last one started, with no warning to the others."""
        node = self.nodes.pop()
        processes = [node, *node.children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        node.wait()
        eventually(lambda: all(gone(process.pid) for process in processes))

    def kill(self):
        while self.nodes:
            self.kill_node()

    def _start_node(self, role):
        from marginline.worker.environment import numba_cache

        log = self._home / f"node-{secrets.token_hex(4)}.log"
        options = [f"--num-cpus={self._cpus}", f"--object-store-memory={2**30}", "--block"]
        ray = Path(sys.executable).with_name("ray")
        scratch = {"HOME": str(self._home), "NUMBA_CACHE_DIR": str(numba_cache())}
        with log.open("w") as output:
            node = psutil.Popen(
                [ray, "start", *role, "--node-ip-address", "127.0.0.1", *options],
                env=os.environ | self.environment | scratch | {"PYTHONUNBUFFERED": "1"},
                stdout=output,
                stderr=output,
            )
        self.nodes.append(node)
        eventually(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
