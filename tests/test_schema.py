"""Every method's file is as docs/model-files.md describes it."""

import ast
import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import precede
from precede.errors import quietly
from tests import released

PAGE = (Path(__file__).parents[1] / "docs/model-files.md").read_text("utf-8")
LINES = ast.parse(re.search(r"```schema\n(.*?)```", PAGE, re.DOTALL)[1]).body
SCHEMA = {line.targets[0].id: line.value for line in LINES}
VALUES = {"text": str, "number": int | float, "flag": bool, "value": str | int | float}
VALUES |= {"null": type(None), "object": dict}
ARRAYS = {"floats": "f", "integers": "iu", "flags": "b"}


def fields(shape):
    found = {}
    for key, each in zip(shape.keys, shape.values, strict=True):
        found |= {key.id: each} if key else fields(SCHEMA[each.id])
    return found


def fits(node, shape):
    match shape:
        case ast.Name(name):
            return fits(node, SCHEMA[name]) if name in SCHEMA else isinstance(node, VALUES[name])
        case ast.BinOp(left, _, right):
            return fits(node, left) or fits(node, right)
        case ast.Subscript(ast.Name(kind), ast.Constant(ndim)):
            is_array = isinstance(node, np.ndarray)
            return is_array and node.dtype.kind in ARRAYS[kind] and node.ndim == ndim
        case ast.List([part]):
            return isinstance(node, list) and all(fits(each, part) for each in node)
        case ast.Tuple(parts):
            is_as_long = isinstance(node, list) and len(node) == len(parts)
            return is_as_long and all(map(fits, node, parts))
    wanted = fields(shape)
    has_keys = isinstance(node, dict) and node.keys() == wanted.keys()
    return has_keys and all(fits(node[name], part) for name, part in wanted.items())


def document(model, path):
    def with_arrays(node):
        return np.load(io.BytesIO(archive.read(node["$array"]))) if "$array" in node else node

    model.save(path)
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("precede.json"), object_hook=with_arrays)


@pytest.mark.parametrize("name", released.MODELS)
def test_a_new_file_has_the_schema(name, tmp_path):
    with quietly():
        assert fits(document(released.MODELS[name][0](), tmp_path / "model"), SCHEMA["File"])


@pytest.mark.parametrize("path", sorted(released.SAVED.glob("*.precede")), ids=lambda x: x.stem)
def test_an_old_file_has_it_once_it_is_saved_again(path, tmp_path):
    assert fits(document(precede.load(path), tmp_path / "model"), SCHEMA["File"])


def test_a_renamed_field_breaks_it(survey, tmp_path):
    found = document(precede.create("PL").fit(survey), tmp_path / "model")
    encoding = found["state"]["model"]["design"]["items"][0]
    encoding["shares"] = encoding.pop("means")
    assert not fits(found, SCHEMA["File"])
