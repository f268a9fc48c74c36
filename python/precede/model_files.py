"""The model file: a zip of one JSON document and the .npy arrays that it points to.

Nothing in it is code. Where the document holds `{"$array": "3.npy"}`, the state held that array.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from precede._runtime.atomic import PathLike, replacing
from precede.errors import ModelFileError

State: TypeAlias = dict[str, Any]
"""Numeric arrays and JSON values, nested in lists and in dicts with text keys."""

FORMAT = 1
DOCUMENT = "precede.json"
MOST_BYTES = 8 << 30
# Files are written uncompressed, so only one that was repacked can grow at all when it is opened.
MOST_GROWTH = 100


def write(path: PathLike, state: State) -> None:
    """Write `state` atomically."""
    arrays: dict[str, NDArray[Any]] = {}

    def encode(value: object) -> object:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            name = f"{len(arrays)}.npy"
            arrays[name] = np.asarray(value, order="C")
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        raise ModelFileError(
            f"a model file holds only numbers, text and numeric arrays, and this model holds a "
            f"{type(value).__name__}: save it with joblib.dump instead"
        )

    document = json.dumps({"format": FORMAT, **state}, default=encode).encode()
    if len(document) + sum(array.nbytes for array in arrays.values()) > MOST_BYTES:
        raise ModelFileError(f"the model is larger than the limit of {MOST_BYTES >> 30} GiB")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0))


@contextmanager
def opened(path: PathLike) -> Iterator[State]:
    """Give the state in a file. Whatever fails while it is taken in is blamed on the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            state = _read(archive, Path(path))
        yield state
    except ModelFileError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(f"can't open {path}: {error.strerror}") from error
    except Exception as error:
        raise ModelFileError(
            f"{path} is not a precede model, or is truncated or damaged ({error})"
        ) from error


def _read(archive: zipfile.ZipFile, path: Path) -> State:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MOST_BYTES, MOST_GROWTH * path.stat().st_size + (16 << 20)):
        raise ModelFileError(f"{path} would unpack to {unpacked:,} bytes, which is past the limit")

    @cache
    def array(name: str) -> NDArray[Any]:
        # The bytes come first, so a header that declares a huge shape allocates nothing.
        member = io.BytesIO(archive.read(name))
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        return np.frombuffer(bytearray(member.read()), dtype).reshape(shape)

    document = archive.read(DOCUMENT)
    version = json.loads(document)["format"]
    if version > FORMAT:
        raise ModelFileError(
            f"{path} has format {version}, and this precede reads up to format {FORMAT}: "
            "upgrade precede to open it"
        )
    return json.loads(
        document, object_hook=lambda node: array(node["$array"]) if "$array" in node else node
    )
