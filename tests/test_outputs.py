"""No output replaces a file that its command reads."""

import pytest

STARTS = "position.x,position.y,position.z\n-700,150,0\n-690,155,3\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate base.yaml --records starts.csv",
        "replay base.yaml -o starts.csv",
        "replay base.yaml -o sub/../starts.csv",
        "evaluate base.yaml --records link.csv",
        "report base.yaml -o link.html",
        "export base.yaml -o link.onnx",
        "evaluate child.yaml --records starts.csv",
        "evaluate base.yaml --set start.file=other.csv --records starts.csv",
        "evaluate 3dof-v2 --set start.file=starts.csv --records starts.csv",
    ],
)
def test_start_file_is_not_replaced(arguments, cli, tmp_path):
    for name in ("starts.csv", "other.csv"):
        (tmp_path / name).write_text(STARTS)
    (tmp_path / "base.yaml").write_text("extends: 3dof-v2\nstart: {file: starts.csv}")
    (tmp_path / "child.yaml").write_text("extends: base.yaml\nstart: {file: other.csv}")
    (tmp_path / "sub").mkdir()
    for suffix in ("csv", "html", "onnx"):
        (tmp_path / f"link.{suffix}").symlink_to("starts.csv")
    status, _, message = cli(*arguments.split(), "--pilot", "3dof-v2")
    assert (status, "is an input of this command" in message) == (2, True), message
    assert (tmp_path / "starts.csv").read_text() == STARTS


def test_elevation_file_is_not_replaced(cli, tmp_path):
    grid = "ncols 32\nnrows 32\nxllcorner 0\nyllcorner 0\ncellsize 10\n" + ("0 1 " * 16 + "\n") * 32
    (tmp_path / "ground.csv").write_text(grid)
    arguments = "--set", "ground.elevation={path: ground.csv, cell: 10}", "--records", "ground.csv"
    status, _, message = cli("evaluate", "apollo", *arguments)
    assert (status, "is an input of this command" in message) == (2, True), message
    assert (tmp_path / "ground.csv").read_text() == grid
