"""Large blobs as files beside a SQLite database, which would write each of them twice."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from marginline.store.faults import disk_faults

FOLDER_NAME = "blobs"


class BlobFiles:
    """A file is named by its blob's id, and never changes once it is written."""

    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder / FOLDER_NAME

    def write(self, id: str, pieces: Iterable[memoryview]) -> None:
        """It is on disk, and so is its name, when this returns."""
        path = self.folder / id
        with disk_faults():
            if not self.folder.exists():
                self.folder.mkdir(mode=0o700, exist_ok=True)
                _sync(self.folder.parent)
            with path.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                _flush(file.fileno())
            _sync(self.folder)

    def read_into(self, id: str, blob: memoryview) -> bool:
        """Says whether there was enough to fill `blob`."""
        with disk_faults(), suppress(FileNotFoundError), (self.folder / id).open("rb") as file:
            return file.readinto(blob) == len(blob)
        return False

    def delete(self, id: str) -> None:
        with disk_faults(), suppress(FileNotFoundError):
            (self.folder / id).unlink()
            _sync(self.folder)


def _sync(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's own cache
        import fcntl

        with suppress(OSError):  # not every file system offers it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
