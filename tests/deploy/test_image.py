"""The Dockerfile's own variables and commands, run with no Docker engine.

This machine's files stand in for the base image, and its Python for the one installed there.
"""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api import calls
from tests.deploy.sandbox import sandbox
from tests.server import Server
from tests.store.postgres import free_port

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")


def instructions(keyword, *stages):
    """The arguments of each such instruction in those stages. The last stage is called ""."""
    parts = re.split(r"^FROM \S+(?: AS )?(.*)", DOCKERFILE, flags=re.M)
    bodies = dict(zip(parts[1::2], parts[2::2], strict=True))
    text = "".join(bodies[stage] for stage in stages)
    return re.findall(rf"^{keyword} (.*)", text, re.M)


def inside(stage, *options, **variables):
    """A prefix that runs a command in that stage, where only what `options` mount is writable."""
    base = "base-arm64" if platform.machine() == "aarch64" else "base-amd64"
    lines = " ".join(instructions("ENV", base, "base", stage)).replace("$PATH", os.defpath)
    environment = [*shlex.split(lines), f"PYTHONPATH={ROOT / 'service'}"]
    environment += [f"{name}={value}" for name, value in variables.items()]
    folders = {*Path("/").iterdir(), *Path("/opt").glob("*")} - {Path("/opt"), Path("/data")}
    mounts = [word for each in sorted(folders) for word in ("--ro-bind-try", each, each)]
    prefix = sandbox(*mounts, "--dev", "/dev", *options, "--remount-ro", "/")
    return [*prefix, "env", "-i", *environment]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """What the build stage leaves in /opt/marginline."""
    folder = tmp_path_factory.mktemp("image")
    program = folder / "bin" / "marginline"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m marginline.cli "$@"\n')
    program.chmod(0o755)
    writable = ["--bind", folder, "/opt/marginline", "--tmpfs", "/var/tmp"]
    compile_ = instructions("RUN", "build")[-1]
    subprocess.run([*inside("build", *writable), "sh", "-c", compile_], check=True)
    return folder


def compiled_code(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.nbc")}


def test_a_read_only_container_works_and_compiles_nothing(image, tmp_path):
    [user], [folder] = instructions("USER", ""), instructions("WORKDIR", "")
    [health] = instructions("HEALTHCHECK", "")
    port = free_port()
    container = inside(
        "",
        *("--ro-bind", image, "/opt/marginline", "--bind", tmp_path, "/data"),
        *("--uid", user, "--chdir", folder),
        MARGINLINE_PORT=port,
        MARGINLINE_WORKERS=1,
        http_proxy=f"http://127.0.0.1:{free_port()}",
    )
    check_health = [*container, *json.loads(health.partition("CMD")[2])]
    assert subprocess.run([*container, "mktemp"]).returncode == 1
    assert subprocess.run(check_health).returncode == 1

    with Server(port=port, prefix=container) as server:
        assert subprocess.run(check_health).returncode == 0
        client = server.client
        client.headers["Authorization"] = f"Bearer {(tmp_path / 'api-key').read_text().strip()}"
        too_large_for_memory = b"a,b,label\n" + b"0.123456789,1,no\n1,0.123456789,yes\n" * 300_000
        assert calls.upload(client, too_large_for_memory)["rows"] == 600_000
        moons = calls.generate(client, "moons")
        for kernel in ("linear", "rbf"):
            model = calls.fit(client, moons, kernel=kernel)
            assert client.get(f"/models/{model['id']}/plot.png").is_success
        model = calls.train(client, moons, epochs=2)
        assert client.get(f"/models/{model['id']}/animation.mp4").is_success
        assert "Read-only" not in server.log
    assert compiled_code(tmp_path).keys() == compiled_code(image).keys() != set()


def test_compose_passes_on_any_setting(tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("needs Docker Compose 2.24 or later, as docker-compose")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def services():
        command = ["docker-compose", "--profile", "cluster", "config", "--format", "json"]
        shell = {"PATH": os.environ["PATH"], "MARGINLINE_API_KEY": "from-the-shell"}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=shell))["services"]

    assert services()["marginline"]["ports"][0]["published"] == "8000"
    (tmp_path / ".env").write_text("MARGINLINE_MAX_ROWS=7\nMARGINLINE_PORT=9000\n")
    found = services()
    for name in ("marginline", "server-1", "server-2"):
        variables, [port] = found[name]["environment"], found[name]["ports"]
        assert variables["MARGINLINE_MAX_ROWS"] == "7"
        assert variables["MARGINLINE_API_KEY"] == "from-the-shell"
        assert variables["MARGINLINE_PORT"] == str(port["target"])
    assert found["marginline"]["ports"][0]["published"] == "9000"
