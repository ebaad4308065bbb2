"""The peers, each installed in an environment of its own, apart from the product."""

import json
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.harness import Http

HERE = Path(__file__).parent


def installed(name):
    """The folder of an environment's commands."""
    home, pins = HERE.parents[1] / ".peers" / name, HERE / f"{name}.txt"
    stamp = home / "installed"
    if not stamp.exists() or stamp.read_text() != pins.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", "-r", pins], check=True)
        stamp.write_text(pins.read_text())
    return home / "bin"


def peer(task, *arguments, **settings):
    """Run a function of in_process.py. It times itself, so no transfer counts against it."""
    command = [installed("solvers") / "python", "-W", "ignore", HERE / "in_process.py"]
    request = pickle.dumps((task, arguments, settings))
    return json.loads(
        subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout
    )


@contextmanager
def mlserver(X, y):
    """A LinearSVC served as `plain` and as `batched`, in one process, with debugging off."""
    with tempfile.TemporaryDirectory() as name, ExitStack() as sockets:
        folder = Path(name)
        peer("save_linear_svc", X, y, str(folder / "model.joblib"))
        free = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        ports = {
            f"{use}_port": each.getsockname()[1]
            for use, each in zip(("http", "grpc", "metrics"), free, strict=True)
        }
        sockets.close()
        settings = {"debug": False, "parallel_workers": 0, "host": "127.0.0.1", **ports}
        (folder / "settings.json").write_text(json.dumps(settings))
        batches = {"max_batch_size": 16, "max_batch_time": 0.002}
        for model, extra in {"plain": {}, "batched": batches}.items():
            (folder / model).mkdir()
            described = {
                "name": model,
                "implementation": "mlserver_sklearn.SKLearnModel",
                "parameters": {"uri": str(folder / "model.joblib")},
            }
            (folder / model / "model-settings.json").write_text(json.dumps(described | extra))
        command = [installed("mlserver") / "mlserver", "start", "."]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, **quiet) as process:
            try:
                yield _when_ready(ports["http_port"])
            finally:
                process.terminate()


def _when_ready(port):
    for _ in range(600):
        try:
            for model in ("plain", "batched"):
                Http(port).send("GET", f"/v2/models/{model}/ready")
            return Http(port)
        except (OSError, AssertionError):
            time.sleep(0.1)
    raise RuntimeError("MLServer did not start")
