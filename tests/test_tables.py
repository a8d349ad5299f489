"""The benchmarks' writing of the manual's tables."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]
HEAD = "Before\n\n<!-- speed -->\n| Name | Size | Time |\n|---|---|---|\n"


def test_a_row_replaces_its_like_and_keeps_the_rest(tmp_path):
    tables, page = runpy.run_path(ROOT / "benchmarks/tables.py"), tmp_path / "page.md"
    page.write_text(f"{HEAD}| a | 1 | 5 |\n| a | 2 | 6 |\n\n| a | 2 | 6 |\n")
    tables["PAGES"].append(page)
    assert not tables["row"]("speed", "a", 2, 7, keys=2, met=False)
    tables["row"]("speed", "a", 3, ...)
    tables["row"]("speed", "b", 1, 2)
    assert (
        page.read_text() == f"{HEAD}| a | 3 | 5 |\n| a | 2 | 7 |\n| b | 1 | 2 |\n\n| a | 2 | 6 |\n"
    )


def test_the_manual_has_one_place_for_each_table_that_is_written():
    def found(pattern, files):
        return [
            name
            for path in ROOT.glob(files)
            for name in re.findall(pattern, path.read_text("utf-8"))
        ]

    written = set(found(r'\brow\(\s*"([\w-]+)"', "benchmarks/*.py"))
    assert sorted(found(r"<!-- ([\w-]+) -->", "docs/*.md")) == sorted(written)
