"""Files and arguments as people really write them."""

import random

import numpy as np
import pytest
from helpers import run_command

import lowgate
from lowgate import InputError
from lowgate.scenarios.loading import CATALOG, load_scenario, scenario_names
from lowgate.training.recipe_files import built_in_recipes, load_recipe
from lowgate.training.request import Request

SIX_DOF = (CATALOG / "6dof.yaml").read_text()


@pytest.mark.parametrize(
    "content",
    [
        SIX_DOF.encode("utf-8-sig"),
        SIX_DOF.encode("utf-16"),
        SIX_DOF.replace("\n", "\r\n").encode(),
        SIX_DOF.upper().encode(),
        SIX_DOF.replace("7500", "7.5e3").replace("55000", "55e3").replace("7000", "7_000").encode(),
        SIX_DOF.replace("[-770, -630]", "[-630, -770]").replace("8000", "'8000'").encode(),
    ],
    ids=["bom", "utf-16", "crlf", "capitals", "numbers", "reversed and quoted"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    assert load_scenario(tmp_path / "mine.yaml") == load_scenario("6DOF")


def laughs():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    return "\n".join(["a0: &a0 [1]", *levels])


BAD_FILES = {
    "typo": (
        SIX_DOF.replace("dry_mass", "drymass"),
        "vehicle: unknown key 'drymass'; did you mean 'dry_mass'",
    ),
    "negative": (SIX_DOF.replace("7000", "-7000"), "vehicle.dry_mass: must be greater than 0"),
    "nan": (SIX_DOF.replace("7000", ".nan"), "vehicle.dry_mass: must be"),
    "huge": (SIX_DOF.replace("7000", "1e39"), "vehicle.dry_mass: must be less"),
    "flag": (SIX_DOF.replace("7000", "true"), "vehicle.dry_mass: expected a number"),
    "comma": (SIX_DOF.replace("1.62", "1,62"), "gravity: must be a valid number"),
    "fraction": (SIX_DOF.replace("7500", "75.5"), "limits.ticks"),
    "missing": (SIX_DOF.replace("gravity: 1.62", ""), "gravity: this key is required"),
    "twice": (SIX_DOF + "gravity: 9", "duplicate key"),
    "twice in capitals": (SIX_DOF + "Gravity: 9", "'gravity' is given twice"),
    "underground": (SIX_DOF.replace("135", "1"), "start.position.y"),
    "tab": (SIX_DOF.replace("  side", "\tside"), "line 4"),
    "no limits": (SIX_DOF.partition("\n  height")[0] + " null", "touchdown: is empty"),
    "unfinished": (SIX_DOF.replace("45\n", "45\n  box:\n"), "line 24: a value is missing"),
    "pasted": (SIX_DOF.replace("gravity: ", "gravity:\xa0"), "non-breaking"),
    "decimal comma": (SIX_DOF.replace("{radius: 10}", "{radius: 8,5}"), "a decimal point"),
    "z up": (SIX_DOF.replace("y: [135, 165], z: [-15, 15]", "y: 0, z: 150"), "Y is up"),
    "empty": ("", "key: value"),
    "code": ("gravity: !!python/object/apply:os.getcwd []", "not valid YAML"),
    "long": ("#" * 200_000, "limit"),
    "deep": ("a: " + "[" * 5000, "limit of 20 levels"),
    "aliases": (laughs(), "limit of 20,000 values"),
    "circular": ("a: &a [*a]", "limit"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(tmp_path, case):
    content, complaint = BAD_FILES[case]
    (tmp_path / "mine.yaml").write_text(content, "utf-8")
    with pytest.raises(InputError, match=r"mine\.yaml") as refusal:
        load_scenario(tmp_path / "mine.yaml")
    assert complaint in str(refusal.value)


def test_a_file_in_a_windows_code_page_is_named_so(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"\n# 45°\n{SIX_DOF}", "cp1252")
    with pytest.raises(InputError, match="line 2: not UTF-8"):
        load_scenario(tmp_path / "mine.yaml")


@pytest.mark.parametrize("text", ["behaviors:", "behaviors:\n  trainer_type: ppo\n  max_steps: 9"])
def test_a_trainer_file_needs_a_behaviours_name(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match="no behaviour's name"):
        load_recipe(tmp_path / "mine.yaml", load_scenario("6dof"))


def test_python_arguments_of_the_wrong_kind():
    assert lowgate.evaluate("3dof-v1", episodes=1e1).episodes == 10
    for wrong in ({"episodes": 1.5}, {"seed": 0.5}, {"pilot": lambda _: ([0, 1, 1], None)}):
        with pytest.raises(InputError, match=r"whole number|action alone"):
            lowgate.evaluate("3dof-v1", **{"episodes": 1} | wrong)


def test_a_mangled_file_loads_or_is_refused_cleanly(tmp_path):
    rng, refused = random.Random(0), 0
    for _ in range(150):
        text = list(SIX_DOF)
        for _ in range(2):
            text[rng.randrange(len(text))] = rng.choice([*"[]{}:,-&*!?%|\n\0 é9", "<<: ", "!!int "])
        (tmp_path / "mine.yaml").write_text("".join(text))
        try:
            load_scenario(tmp_path / "mine.yaml")
        except InputError:
            refused += 1
    assert 75 < refused < 150


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("train 6dfo", "did you mean '6dof'"),
        ("train missing.yaml", "missing.yaml: cannot read"),
        ("train 6dof --recipe quik", "did you mean 'quick'"),
        ("train 6dof --set step=5", "did you mean 'steps'"),
        ("train 6dof --set steps", "KEY=VALUE"),
        ("train 6dof --set steps.x=1", "single value"),
        ("train 6dof --set rewards.landng=1", "did you mean 'landing'"),
        ("train 6dof --set network.hidden.7=1", "no position"),
        ("train 6dof --set network.hidden=[1e6]", "2048"),
        ("train 6dof --set ppo.envs=1e9", "GiB"),
        ("train 6dof --set ppo.envs=1", "minibatch"),
        ('train 6dof --set stages=[{"ppo":{"lr":1}}]', "stages.0"),
        ("train 6dof --seed -1", "seed"),
        ("train 6dof --run-id ../out", "plain name"),
        ("train 6dof --resume", "not a run folder"),
        ("train 6dof --resume --force", "give one"),
        ("evaluate 6dof --set vehicle.dry_mass=-1", "vehicle.dry_mass"),
        ("evaluate 6dof --set vehicle.dry_mass=nan", "vehicle.dry_mass"),
        ("evaluate 6dof --set decision_period=1", "keeps its recipe"),
        ("evaluate 6dof --episodes 0", "episodes"),
        ("evaluate 6dof --pilot 3dof-v3", "this vehicle takes 4"),
        ("evaluate 6dof --pilot none.onnx", "none.onnx"),
        ("evaluate results/none", "not a run folder"),
        ("export 6dfo -o pilot.onnx", "did you mean '6dof'"),
        ("export 6dof -o pilot.txt", ".onnx"),
    ],
)
def test_bad_arguments_exit_with_2_and_write_nothing(cli, tmp_path, command, complaint):
    status, output, message = cli(*command.split())
    assert (status, output, list(tmp_path.iterdir())) == (2, "", [])
    assert complaint in message


def test_a_real_process_prints_one_line_and_no_traceback():
    result = run_command("evaluate", "6dfo", "--json")
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Working; ")]
    assert (result.returncode, result.stdout, len(lines)) == (2, "", 1)


@pytest.mark.parametrize("scenario", scenario_names())
def test_every_built_in_recipe_loads(scenario):
    loaded = load_scenario(scenario)
    recipes = {name: load_recipe(name, loaded).recipe for name in built_in_recipes(loaded)}
    assert recipes.keys() >= {"default", "quick", "robust", "ppo", "ddpg", "td3", "sac"}
    assert ("thesis" in recipes) == ("dof" in scenario)
    assert recipes["quick"].steps < recipes["default"].steps


def test_a_recipe_extends_another_key_by_key(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: Quick\nppo: {clip: 3e-1}\nrewards: {fuel: null}")
    mine, quick = (
        load_recipe(source, load_scenario("6dof")).recipe
        for source in (tmp_path / "mine.yaml", "quick")
    )
    assert mine.ppo == quick.ppo.model_copy(update={"clip": (0.3,)})
    assert mine.rewards.terms.keys() == quick.rewards.terms.keys() - {"fuel"}
    (tmp_path / "mine.yaml").write_text("extends: mine.yaml")
    with pytest.raises(InputError, match="circle"):
        load_recipe(tmp_path / "mine.yaml", load_scenario("6dof"))


def test_an_accelerator_gets_larger_batches_and_as_many_updates(monkeypatch):
    def sizes(**overrides):
        plans = Request("6dof", "frugal", overrides=overrides).resolve().recipe.plan()
        return np.array([(p.iterations, p.learner.envs, p.learner.minibatch) for p in plans])

    on_cpu, chosen = sizes(), sizes(steps=1e6)
    monkeypatch.setattr("lowgate.training.request.accelerators", lambda: ("a GPU",))
    np.testing.assert_array_equal(sizes(), on_cpu * [1, 16, 16])
    np.testing.assert_array_equal(sizes(steps=1e6), chosen)
