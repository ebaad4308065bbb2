"""Commands that see another file system, as those in a container do."""

import shutil
import subprocess

import pytest


def sandbox(*options):
    """A prefix that runs a command under bubblewrap, with these options."""
    prefix = ["bwrap", "--unshare-user", "--die-with-parent"]
    probe = [*prefix, "--ro-bind", "/", "/", "true"]
    if not shutil.which("bwrap") or subprocess.run(probe).returncode:
        pytest.skip("needs bubblewrap, and leave to make user namespaces")
    return [*prefix, *map(str, options)]
