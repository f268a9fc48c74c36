"""Writing a file so that it is either whole or unchanged."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from precede.errors import WriteError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file beside `path` that takes its place once it is written in full."""
    try:
        # Renaming over a device or a pipe, such as /dev/null, would destroy it.
        is_special = Path(path).exists() and not Path(path).is_file()
        with Path(path).open("wb") if is_special else _draft(Path(path).resolve()) as file:
            yield file
    except OSError as error:
        raise WriteError(f"can't write {path}: {error.strerror or error}") from error


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".precede-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
