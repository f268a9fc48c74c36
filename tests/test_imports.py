"""Imports point down, or sideways without a cycle."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import precede

ROOT = Path(precede.__file__).parent
FLOORS = [
    {"errors", "_core", "_runtime"},
    {"tables", "search", "correlation", "registry", "method", "model_files", "migrations"},
    {"orders", "matrix"},
    {"io", "evaluation", "leaderboards", "datasets"},
    {"report", "testing"},
    {"cli", "__main__"},
]
FLOOR_OF = {name: floor for floor, names in enumerate(FLOORS) for name in names}


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_of(path): path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"}


def imports(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "precede":
            source = node.module.removeprefix("precede").removeprefix(".")
            for alias in node.names:
                inner = f"{source}.{alias.name}".removeprefix(".")
                yield inner if inner in MODULES or not source else source


def test_imports_point_down_or_sideways():
    for name, path in MODULES.items():
        own = name.split(".")[0]
        for other in {target.split(".")[0] for target in imports(path)} - {"__version__"}:
            assert FLOOR_OF[other] <= FLOOR_OF[own], f"{name} imports {other}"
            assert {own, other} != {"orders", "matrix"}, f"{name} imports {other}"


def test_no_imports_form_a_cycle():
    graph = {name: set(imports(path)) for name, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) >= set(MODULES)


def test_no_module_reads_a_private_attribute_of_another():
    for name, path in MODULES.items():
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        reads = [n for n in nodes if isinstance(n, ast.Attribute) and re.match("_[a-z]", n.attr)]
        own = {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
        own |= {n.attr for n in reads if ast.unparse(n.value) in ("self", "cls", "sys")}
        assert {n.attr for n in reads} <= own, name


def test_only_the_bindings_know_of_python():
    for path in (Path(__file__).parents[1] / "rust/src").rglob("*.rs"):
        assert "bindings" in path.parts or "pyo3" not in path.read_text(encoding="utf-8"), path


def test_importing_the_package_loads_no_heavy_library():
    heavy = {"sklearn", "lightgbm", "matplotlib", "joblib", "scipy.sparse", "scipy.linalg", "rich"}
    script = f"import sys, precede; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
