"""The package's only file writer."""

import errno
import os
import secrets
import shutil
from pathlib import Path


def write_atomically(file: str | os.PathLike[str], data: bytes) -> None:
    """Replaces the contents of `file`, or of its target if it is a symbolic link. A failure leaves it unchanged."""
    path = Path(file)
    exists = path.exists()
    if exists and not path.is_file():  # A pipe or a device has no contents to preserve, and must not be replaced.
        path.write_bytes(data)
        return
    if exists and not os.access(path, os.W_OK):  # A rename would ignore the file's permissions.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    target = path.resolve()
    temporary = target.with_name(f".variate-{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as stream:
            if exists:
                shutil.copymode(target, temporary)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
