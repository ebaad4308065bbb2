"""Two servers behind a real PgBouncer, which lends a session for one transaction at a time."""

import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import make_url

from tests.faults import calls
from tests.server import Server
from tests.store.postgres import free_port
from tests.worker.support import eventually

CONFIGURATION = """
[databases]
* = host={url.host} port={url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def pooled_url(postgres, tmp_path):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("install PgBouncer to test behind it")
    url, port = make_url(postgres.new_database()), free_port()
    (tmp_path / "users").write_text(f'"{url.username}" "{url.password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(CONFIGURATION.format(url=url, port=port))
    tmp_path.chmod(0o755)
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with subprocess.Popen([program, "pgbouncer.ini"], cwd=tmp_path, user=user) as pooler:
        try:
            eventually(lambda: listens(port))
            yield url.set(port=port).render_as_string(hide_password=False)
        finally:
            pooler.kill()


def test_servers_migrate_write_and_read_through_a_pooler(pooled_url):
    with ExitStack() as stack, ThreadPoolExecutor(4) as threads:

        def start(_):
            return stack.enter_context(Server("--workers", 1, database_url=pooled_url))

        servers = list(threads.map(start, range(2)))
        clients = [server.client for server in servers]
        # Often enough that the driver, left to itself, would prepare each statement.
        models = [model["id"] for model in threads.map(calls.fit, clients * 12)]
        for client in clients:
            assert {model["id"] for model in calls.everything(client, "models")} == set(models)
        assert all(calls.scores(clients[0], id) == calls.scores(clients[1], id) for id in models)
        assert all(clients[0].delete(f"/models/{id}").is_success for id in models)
        assert calls.everything(clients[1], "models") == []
        assert not any("Traceback" in server.log for server in servers)
