"""The manual's examples run, in order, and print what it says."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from precede import registry
from precede.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    registry.methods()  # Built-in methods register once, which must not be in the copy.
    monkeypatch.setattr(registry, "_methods", dict(registry._methods))
    names = {"__name__": "example"}
    for kind, block in re.findall(
        r"```(pycon|console)\n(.*?)```", page.read_text("utf-8"), re.DOTALL
    ):
        if kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            failures = []
            doctest.DocTestRunner(optionflags=FLAGS).run(
                test, out=failures.append, clear_globs=False
            )
            assert not failures, "".join(failures)
            names = test.globs
            continue
        for line, expected in re.findall(r"^\$ precede (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            status, printed = main(shlex.split(line)), capsys.readouterr()
            assert status == 0, printed.err
            assert doctest.OutputChecker().check_output(expected, printed.out, FLAGS), printed.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_pages_and_headings_that_exist(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert anchor in (
            "",
            *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings),
        )
