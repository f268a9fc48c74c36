"""The model file: a zip of one JSON document and the .npy arrays that it points to.

Nothing in it is code. Where the document holds `{"$array": "3.npy"}`, the state held that array.
"""

import dataclasses
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from numpy.typing import NDArray

from precede import migrations
from precede._runtime.atomic import PathLike, replacing
from precede.errors import ModelFileError

State: TypeAlias = dict[str, Any]
"""Numeric arrays and JSON values, nested in lists, in dataclasses and in dicts with text keys."""

FORMAT = 3
DOCUMENT = "precede.json"
MOST_BYTES = 8 << 30
# Files are written uncompressed, so only one that was repacked can grow at all when it is opened.
MOST_GROWTH = 100


def _as_state(value: Any) -> Any:
    """A dataclass as the state of its fields, or of its only one. Other values stay as they are."""
    if not dataclasses.is_dataclass(value):
        return value
    state = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # A user's names are no keys in JSON, where one could pass for "$array".
    state |= {name: list(each.items()) for name, each in state.items() if isinstance(each, dict)}
    return state if len(state) > 1 else next(iter(state.values()))


def restored(kind: Any, state: Any) -> Any:
    """A value of the annotated `kind`, from what a file holds of it. A file never names a class."""
    origin, parts = get_origin(kind), get_args(kind)
    if state is None or (dataclasses.is_dataclass(state) and not isinstance(state, type)):
        return state
    if origin is UnionType:
        names = set(state) if isinstance(state, dict) else None
        named = (each for each in parts if set(_fields(each)) == names)
        return restored(next(named, parts[0]), state)
    if origin is list and parts[0] is Any:
        return list(state)
    if origin is list:
        return [restored(parts[0], each) for each in state]
    if origin is tuple:
        return tuple(map(restored, parts, state))
    if origin is dict:
        return {key: restored(parts[1], each) for key, each in dict(state).items()}
    if fields := _fields(kind):
        given = [state] if len(fields) == 1 else state
        given = given if isinstance(given, dict) else dict(zip(fields, given, strict=True))
        return kind(**{name: restored(fields[name], each) for name, each in given.items()})
    return pd.Index(state) if kind is pd.Index else state


@cache
def _fields(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}


def write(path: PathLike, state: State) -> None:
    """Write `state` atomically."""
    arrays: dict[str, NDArray[Any]] = {}

    def encode(value: object) -> object:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            name = f"{len(arrays)}.npy"
            arrays[name] = np.asarray(value, order="C")
            return {"$array": name}
        if isinstance(value, np.generic | pd.Index):
            return value.tolist()
        if dataclasses.is_dataclass(value):
            return _as_state(value)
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
        member = io.BytesIO(content := archive.read(name))
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        return np.frombuffer(content, dtype, offset=member.tell()).reshape(shape).copy()

    document = archive.read(DOCUMENT)
    version = json.loads(document)["format"]
    if version > FORMAT:
        raise ModelFileError(
            f"{path} has format {version}, and this precede reads up to format {FORMAT}: "
            "upgrade precede to open it"
        )
    state = json.loads(
        document, object_hook=lambda node: array(node["$array"]) if "$array" in node else node
    )
    return migrations.upgraded(state)
