"""What the docs show must work."""

import re
import runpy
import shlex
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
import typer
from helpers import TINY, set_flags

import lowgate
from lowgate.cli.main import app
from lowgate.scenarios.loading import load_scenario

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    lines = (shlex.split(line, comments=True) for line in script.splitlines())
    return [words[1:] for words in lines if words[:1] == ["lowgate"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for words in commands(page):
        name, *arguments = words[2:] if words[0] == "--models" else words
        typer.main.get_command(app).commands[name].make_context(name, arguments)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_page_of_keys_is_what_the_schema_writes():
    script = runpy.run_path(ROOT / "docs/write_keys.py")
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run python docs/write_keys.py"


@pytest.mark.slow
def test_the_tutorial_at_small_size(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("lowgate.tuning.MOST_GENERATIONS", 1)
    monkeypatch.setattr("lowgate.tuning.FINAL_FLIGHTS", 64)
    page = ROOT / "docs/tutorial.md"
    small = {
        "train": [*set_flags(TINY), "--episodes", 10],
        "evaluate": ["--episodes", 10],
        "report": ["--episodes", 4, *set_flags({"resilience_flights": 0, "search_flights": 0})],
    }
    for name, *arguments in commands(page):
        status, _, errors = cli(name, *arguments, *small.get(name, []))
        assert status == 0, errors
    assert "zem-zev" in (tmp_path / "mine.html").read_text("utf-8")
    assert (tmp_path / "mine.mp4").stat().st_size > 10_000

    session = onnxruntime.InferenceSession(tmp_path / "mine.onnx")
    assert session.get_modelmeta().custom_metadata_map["command_kind"] == "proportional"
    native, exported = (
        lowgate.analyze(
            "results/mine",
            pilot,
            episodes=4,
            overrides=dict.fromkeys(("resilience_flights", "search_flights"), 0),
        )
        for pilot in (None, "mine.onnx")
    )
    np.testing.assert_allclose(exported.records["seconds"], native.records["seconds"], atol=0.1)
    assert gymnasium.make("lowgate/Lander-v0", scenario="mine.yaml").action_space.shape == (4,)

    (tmp_path / "lighter.yaml").write_text(blocks(page, "yaml")[0])
    assert load_scenario(tmp_path / "lighter.yaml").vehicle.main_engine.gimbal is None


@pytest.mark.slow
def test_the_review_passes_and_fails_as_its_page_says(cli, tmp_path):
    page = ROOT / "docs/review.md"
    (tmp_path / "review.yaml").write_text(blocks(page, "yaml")[0])
    verify = commands(page)[0]
    status, output, _ = cli(*verify)
    assert (status, output.count("PASS")) == (0, 4)
    assert "8,496 flights" in output
    assert cli(*verify, "--episodes", 998, "--set", "vehicle.dry_mass=8000")[0] == 1


@pytest.mark.parametrize("page", ["faults.md", "moon.md"])
def test_the_scenario_files_of_a_page_can_be_landed(tmp_path, page):
    for text in blocks(ROOT / "docs" / page, "yaml"):
        (tmp_path / "page.yaml").write_text(text)
        assert not any(finding.hopeless for finding in lowgate.check(tmp_path / "page.yaml"))


@pytest.mark.slow
def test_the_code_of_the_page_on_extending(cli, tmp_path, monkeypatch, capsys):
    page, train = ROOT / "docs/extending.md", lowgate.train
    cli("new", "mine.yaml")

    def train_small(*arguments, overrides, **options):
        return train(*arguments, overrides=overrides | TINY, episodes=10, **options)

    monkeypatch.setattr(lowgate, "train", train_small, raising=False)
    monkeypatch.setattr("lowgate.task.rewards.custom._FUNCTIONS", {})
    monkeypatch.setattr("lowgate.scenarios.models._MODELS", {})
    for code in blocks(page, "python"):
        exec(code, {})
    assert "Rewards/gentle_turns" in (tmp_path / "results/gentle/metrics.csv").read_text()
    assert capsys.readouterr().out.count("'touchdown': 100,") == 3
