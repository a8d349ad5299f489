"""Gaussian and discrete dispersions, starts from a covariance, and starts from a file."""

import csv
import io
import json
import shutil

import gymnasium
import jax
import numpy as np
import pytest
from helpers import TINY
from scipy import stats
from scipy.spatial.transform import Rotation

import lowgate
from lowgate.envs.task import task_for
from lowgate.evaluation.resilience import widen_starts
from lowgate.physics.rotations import body_axes
from lowgate.scenarios.changes import extent, scaled
from lowgate.scenarios.dispersions import disperse, draw_names
from lowgate.scenarios.start import START_KEYS
from lowgate.scenarios.starts import (
    COMPILED_ROWS,
    evaluation_starts,
    resample_starts,
    sample_reset_noise,
    start_state,
)
from lowgate.subjects import scenario_of

COVARIANCE = np.diag([400.0, 36, 100, 0.3, 0.04, 0.1])
COVARIANCE[[0, 1, 0, 3], [1, 0, 3, 0]] = 60, 60, -6, -6
HEADINGS = [f"start.{key}" for key in START_KEYS[:6]]
ROWS = np.random.default_rng(0).normal([-700, 150, 0, 18, -5, 0], [20, 5, 5, 1, 0.2, 0.1], (40, 6))
ROWS = ROWS.round(3)


def table(rows=ROWS, headings=HEADINGS, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([headings, *rows])
    return text.getvalue()


def with_file(folder, content, base="3dof-v3", **options):
    (folder / "rows.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    file = json.dumps({"path": "rows.csv"} | options if options else "rows.csv")
    (folder / "mine.yaml").write_text(f"extends: {base}\nstart: {{file: {file}}}\n")
    return folder / "mine.yaml"


def flown(subject, count, **changes):
    return evaluation_starts(scenario_of(subject, changes), 0, range(count)).values.T


def in_order(rows):
    return rows[np.argsort(rows[:, 0])]


def test_each_kind_of_dispersion_has_its_distribution():
    kinds = [
        {"key": "vehicle.dry_mass", "sigma": 100},
        {"key": "gravity", "sigma": 0.1, "truncate": [-1, 2]},
        {"key": "vehicle.main_engine.thrust", "one_of": [5e4, 5.5e4, 7e4]},
    ]
    scenario = scenario_of("6dof", {"dispersions": kinds})
    mass, gravity, thrust = evaluation_starts(scenario, 1, range(20_000)).draws
    assert draw_names(scenario) == tuple(f"drawn.{each['key']}" for each in kinds)
    assert stats.kstest(mass, stats.norm(7000, 100).cdf).pvalue > 0.01
    assert stats.kstest(gravity, stats.truncnorm(-1, 2, 1.62, 0.1).cdf).pvalue > 0.01
    values, counts = np.unique(thrust, return_counts=True)
    assert (values.tolist(), stats.chisquare(counts).pvalue > 0.01) == ([5e4, 5.5e4, 7e4], True)
    assert extent(scenario, "gravity") == pytest.approx((1.52, 1.82))
    assert extent(scaled(scenario, kinds[2]["key"], 2), kinds[2]["key"]) == (1e5, 1.4e5)


def test_a_later_value_moves_a_gaussian_and_pins_a_choice(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "extends: 6dof\ndispersions: [{key: vehicle.dry_mass, sigma: 10, truncate: 3}, "
        "{key: gravity, one_of: [1.5, 1.7]}]"
    )
    scenario = scenario_of(tmp_path / "a.yaml", {"vehicle.dry_mass": 8000, "gravity": 2})
    assert (extent(scenario, "vehicle.dry_mass"), extent(scenario, "gravity")) == (
        (7970, 8030),
        (2, 2),
    )


def test_starts_have_their_covariance_in_either_axes():
    values = flown("apollo", 50_000, **{"start.covariance": COVARIANCE.tolist()})
    sizes = np.sqrt(np.diag(COVARIANCE))
    assert (abs(values[:, :6].mean(0) - [-600, 156, 0, 16.8, -4.9, 0]) < 0.02 * sizes).all()
    assert (abs(np.cov(values[:, :6].T) - COVARIANCE) < 0.02 * np.outer(sizes, sizes)).all()
    assert stats.kstest(values[:, 8], stats.uniform(10, 10).cdf).pvalue > 0.01  # the rest stay

    order, signs = [0, 2, 1, 3, 5, 4], np.array([1, -1, 1] * 2)
    z_up = COVARIANCE[np.ix_(order, order)] * np.outer(signs, signs)
    stated = {"start.covariance": {"matrix": z_up.tolist(), "axes": "Z-up"}}
    np.testing.assert_allclose(flown("apollo", 100, **stated), values[:100], atol=1e-3)


def test_a_truncated_start_and_its_wider_form():
    changes = {"start.sigma.velocity.y": 0.5, "start.truncate": 2}
    sink = flown("6dof", 20_000, **changes)[:, 4]
    assert stats.kstest(sink, stats.truncnorm(-2, 2, -5, 0.5).cdf).pvalue > 0.01
    assert widen_starts(scenario_of("6dof", changes), 3).start.sigma.velocity.y == 1.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"dispersions": [{"key": "vehicle.dry_mass", "sigma": 2000}]}, "truncate: 3"),
        ({"dispersions": [{"key": "gravity", "sigma": 0.1, "range": [1, 2]}]}, "give one of"),
        ({"dispersions": [{"key": "gravity", "sigma": 0.1, "truncate": [1, 2]}]}, "from the mean"),
        ({"dispersions": [{"key": "start.position.x", "sigma": 1}]}, "start.sigma"),
        ({"start.covariance": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "semi-definite"),
        ({"start.covariance": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]}, "row 1, column 2"),
        ({"start.covariance": [[1, 0], [0, 1]]}, "3, 6, 9 or 12"),
        ({"start.covariance": np.eye(3).tolist(), "start.sigma.position": 1}, "keep one"),
        ({"start.sigma.position": 1, "start.position.x": [-9, 9]}, "its mean"),
        ({"start.sigma.position.y": 100}, "break the ground"),
        ({"start.truncate": 3}, "no effect"),
        ({"start.file": "nowhere.csv"}, "no file .*nowhere.csv"),
    ],
)
def test_what_cannot_be_meant_is_refused(changes, cause):
    with pytest.raises(lowgate.InputError, match=cause):
        scenario_of("6dof", changes)


def test_each_row_is_flown_once_before_any_twice_and_a_later_value_pins_a_column(tmp_path):
    path = with_file(tmp_path, table())
    for part in np.split(flown(path, 80)[:, :6], 2):
        np.testing.assert_array_equal(in_order(part), in_order(np.float32(ROWS)))
    pinned = flown(path, 40, **{"start.velocity.y": -4})
    assert (set(pinned[:, 4]), set(pinned[:, 0])) == ({-4}, set(np.float32(ROWS[:, 0])))


SEMICOLONS = (
    table(separator=";")
    .replace(".", ",")
    .replace(table([], separator=";").replace(".", ","), table([], separator=";"))
)
AS_SAVED = {
    "Excel in Europe": ("\ufeff" + SEMICOLONS.replace("\n", "\r\n")).encode(),
    "a title in another encoding": "Übergabe, Lauf 7\n\n".encode("cp1252") + table().encode(),
    "blank rows": table().replace("\n", "\n,,,,,\n\n", 3),
    "tabs, capitals and spaces": table(separator="\t").upper().replace("\t", "\t "),
    "short names and more columns": table(
        [[f"case {n}", *row] for n, row in enumerate(ROWS)],
        ["Name", *(k.replace(".", "_") for k in START_KEYS[:6])],
    ),
    "a title of several lines": '"Hand-over\nstates\nrev B",,\n' + table(),
    "a heading in a title": '"Columns:\nposition.x,position.y\nin m"\n' + table(),
    "a heading of two lines": table(
        [[*row, "a\nb"] for row in ROWS], [*HEADINGS, "Remark\n(free text)"]
    ),
    "exponents": table([[f"{value:.6e}" for value in row] for row in ROWS]),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it(form, tmp_path):
    values = flown(with_file(tmp_path, AS_SAVED[form]), 40)[:, :6]
    np.testing.assert_array_equal(in_order(values), in_order(np.float32(ROWS)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "title\n" + table([*ROWS[:3], [], [1, 99, "n/a", 4, 5, 6]]),
            "row 7, column start.position.z",
        ),
        (table([*ROWS[:1], [1, 99, 3, "", 5, 6]]), "row 3, column start.velocity.x: is empty"),
        (table([[1, 99, 3, 4, 5, "inf"]]), "row 2, column start.velocity.z"),
        (table([*ROWS[:2], [1, 5, 99, 5, 3, 4, 5, 6, 7]]), "row 4: has more cells"),
        (table([[1, 5, 99, 3, 4, 5, 6]]), "row 2: has more cells"),
        (table([[1, "2,290", 3, 4, 5, 6]]), "decimals or thousands"),
        (SEMICOLONS + "1;2.290;3;4;5;6\n", "row 42, column start.position.y"),
        (table([[1, -3, 99, 4, 5, 6]]), "row 2, column position.y.*z-up"),
        (table(headings=[*HEADINGS[:5], "start.velocty.z"]), "did you mean 'start.velocity.z'"),
        (table(headings=[*HEADINGS[:5], "velocity.z (km/s)"]), "unknown column"),
        (table(ROWS[:, :5], HEADINGS[:5]), "lacks the column start.velocity.z"),
        (table([]), "no rows"),
        ('"two\nlines"\n' + table([ROWS[0], [1] * 9]), "row 4: has more cells"),
        (table([[*ROWS[0], -1]], [*HEADINGS, "fuel"]), "row 2, column fuel: is -1"),
        (table([[*ROWS[0], 0]], [*HEADINGS, "Dry mass"]), "row 2, column Dry mass: is 0"),
        (table().encode("utf-16"), "UTF-8"),
    ],
    ids=range(16),
)
def test_a_bad_file_is_refused_by_row_and_column(content, cause, tmp_path):
    with pytest.raises(lowgate.InputError, match=f"rows.csv.*{cause}"):
        scenario_of(with_file(tmp_path, content))


@pytest.mark.parametrize("quaternion", [False, True])
def test_z_up_axes_and_body_rates_against_scipy(quaternion, tmp_path):
    roll, pitch, yaw, rates = 5, -30, 10, [1, 2, 3]
    attitude = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True)
    names, angles = [f"attitude_deg.{axis}" for axis in "xyz"], [roll, pitch, yaw]
    if quaternion:
        names, angles = [f"attitude.{axis}" for axis in "xyzw"], attitude.as_quat()
    content = table(
        [[-700, 20, 150, 18, 1, -5, *angles, *rates]], [*HEADINGS, *names, *START_KEYS[9:]]
    )
    scenario = scenario_of(with_file(tmp_path, content, "6dof", axes="z-up", rates="body"))
    state = start_state(scenario, evaluation_starts(scenario, 0, range(1)).values[:, 0])

    def z_up(vector):
        return [vector.x, -vector.z, vector.y]

    np.testing.assert_allclose(
        [*z_up(state.position), *z_up(state.velocity)], [-700, 20, 150, 18, 1, -5]
    )
    np.testing.assert_allclose(
        z_up(body_axes(state.attitude).y), attitude.apply([0, 0, 1]), atol=1e-6
    )
    np.testing.assert_allclose(
        z_up(body_axes(state.attitude).x), attitude.apply([1, 0, 0]), atol=1e-6
    )
    np.testing.assert_allclose(
        np.degrees(z_up(state.angular_velocity)), attitude.apply(rates), atol=1e-5
    )


@pytest.mark.parametrize(
    ("changes", "varying_axes"),
    [
        ({"start.sigma.position": [5, 0, 0]}, "x"),
        ({"start.sigma": {"position": 0}}, ""),
        ({"start.sigma.position.y": 0}, "xz"),
        ({"start.sigma.position": [5, 0, 0], "start.position.z": [-1, 1]}, "xz"),
        ({"start.covariance": np.diag([25, 0, 0]).tolist()}, "x"),
        ({"start.covariance": {"matrix": np.diag([0, 0, 9]).tolist(), "axes": "z-up"}}, "y"),
    ],
)
def test_zero_sigma_fixes_value_at_middle_of_inherited_range(changes, varying_axes, tmp_path):
    values = flown("3dof-v2", 50, **changes).T
    for axis, column, middle in zip("xyz", values, (-700, 150, 0), strict=False):
        assert np.ptp(column) > 1 if axis in varying_axes else set(column) == {middle}
    assert np.ptp(values[3]) > 2  # velocity.x keeps its range
    scenario = scenario_of("3dof-v2", changes)
    (tmp_path / "stored.yaml").write_text(json.dumps(scenario.to_data()))
    assert scenario_of(tmp_path / "stored.yaml") == scenario


@pytest.mark.parametrize(
    ("label", "summary"),
    [
        ("Mean", ROWS.mean(0)),
        ("TOTAL:", ROWS.sum(0)),
        ("Std. dev.", [""] * 6),
        ("max", ROWS.max(0)),
    ],
)
def test_summary_row_is_skipped_and_named(label, summary, tmp_path, caplog):
    content = table(
        [*([n, *row] for n, row in enumerate(ROWS)), [label, *summary]], ["case", *HEADINGS]
    )
    values = flown(with_file(tmp_path, content), 40)[:, :6]
    np.testing.assert_array_equal(in_order(values), in_order(np.float32(ROWS)))
    assert f"row 42 ({label!r})" in caplog.text


def test_case_labelled_max_is_flown_and_unlabelled_mean_is_named(tmp_path, caplog):
    content = table([["nominal", *ROWS[0]], ["max", *ROWS[1]]], ["case", *HEADINGS])
    assert len(set(flown(with_file(tmp_path, content), 2)[:, 0])) == 2
    assert "summary" not in caplog.text
    scenario_of(with_file(tmp_path, table([*ROWS, ROWS.mean(0).round(3)])))
    assert "row 42 is the mean" in caplog.text


def test_unread_columns_are_named_when_all_groups_are_present(tmp_path, caplog):
    headings = ["", *START_KEYS, "propellant"]
    scenario_of(with_file(tmp_path, table([[7, *ROWS[0], *[0] * 6, 9]], headings)))
    assert "not read: number 1, propellant" in caplog.text


def write_mass_scenario(directory, row_count=40, base="apollo"):
    """Each row has fuel = -x - 500 and dry_mass = 7500 + x, which identify its row."""
    rows = [[x, 150, 0, -x - 500, 7500 + x] for x in np.linspace(-700, -600, row_count).round(4)]
    return with_file(directory, table(rows, [*HEADINGS[:3], "Fuel (kg)", "dry_mass"]), base)


def assert_masses_match_rows(scenario, x, draws):
    vehicle = disperse(scenario, draws).vehicle
    np.testing.assert_allclose([vehicle.fuel, vehicle.dry_mass], [-x - 500, 7500 + x], atol=2e-3)


def test_mass_columns_are_flown_by_row_and_nominal_vehicle_is_unchanged(tmp_path):
    path = write_mass_scenario(tmp_path)
    path.write_text(path.read_text() + "vehicle: {fuel: 750}")
    scenario = scenario_of(path)
    assert (scenario.vehicle.fuel, scenario.vehicle.dry_mass) == (750, 7000)
    assert extent(scenario, "vehicle.fuel") == (100, 200)
    starts = evaluation_starts(scenario, 3, range(40))
    searched = resample_starts(scenario, starts, np.random.default_rng(0).random((12, 40)))
    for each in (starts, searched):
        assert_masses_match_rows(scenario, each.values[0], each.draws)
    (tmp_path / "stored.yaml").write_text(json.dumps(scenario.to_data()))
    assert scenario_of(tmp_path / "stored.yaml") == scenario
    assert extent(scenario_of(path, {"dispersions": []}), "vehicle.fuel") == (100, 200)
    assert extent(scenario_of(path, {"vehicle.fuel": 300}), "vehicle.fuel") == (300, 300)
    with pytest.raises(lowgate.InputError, match=r"vehicle\.fuel is also a column"):
        scenario_of(path, {"dispersions": [{"key": "vehicle.fuel", "sigma": 1}]})


def test_records_hold_flown_masses_and_are_accepted_as_start_file(tmp_path):
    path, records = write_mass_scenario(tmp_path, base="3dof-v3"), tmp_path / "records.csv"
    lowgate.evaluate(path, "3dof-v3", episodes=40, records=records)
    columns = np.genfromtxt(records, delimiter=",", names=True, deletechars="")
    loads = columns["fuel_used"] + columns["final.fuel"]
    np.testing.assert_allclose(loads, -columns["start.position.x"] - 500, atol=1e-2)
    scenario = scenario_of("3dof-v3", {"start.file": str(records)})
    starts = evaluation_starts(scenario, 0, range(40))
    assert set(starts.values[0]) == set(np.float32(columns["start.position.x"]))
    assert_masses_match_rows(scenario, starts.values[0], starts.draws)


def test_reset_with_flight_option_begins_the_evaluation_flight(tmp_path):
    path = write_mass_scenario(tmp_path, base="3dof-v3")
    environment = gymnasium.make("lowgate/Lander-v0", scenario=path).unwrapped
    starts = evaluation_starts(scenario_of(path), 5, range(50))
    for flight in (0, 1, 2, 49):
        environment.reset(seed=5, options={"flight": flight})
        state, values = environment._batch.episodes.loop.flight.state, starts.values[:, flight]
        expected = [*values[:6], -values[0] - 500]
        actual = np.ravel([*state.position, *state.velocity, state.fuel])
        np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_training_reset_reaches_rows_beyond_the_compiled_table(tmp_path):
    task = task_for(write_mass_scenario(tmp_path, COMPILED_ROWS + 1, "3dof-v3"))
    noise = task.noise_for(*sample_reset_noise(task.scenario, 5, np.arange(16, dtype=np.uint32)))
    loop = jax.jit(lambda: task._begin(task.initial_state(16), noise, task.tuning_at(0)).loop)()
    expected = evaluation_starts(task.scenario, 5, range(16)).values[0]
    np.testing.assert_allclose(loop.flight.state.position.x, expected, atol=2e-4, rtol=0)
    assert_masses_match_rows(task.scenario, expected, loop.draws)


@pytest.mark.slow
def test_a_run_keeps_its_starts_and_every_command_takes_them(cli, tmp_path):
    (folder := tmp_path / "private").mkdir()
    path = with_file(folder, table())
    with path.open("a") as file:
        file.write(
            "dispersions: [{key: gravity, sigma: 0.01}, {key: vehicle.fuel, one_of: [8e3, 9e3]}]"
        )
    run = lowgate.train(path, run_id="a", overrides=TINY, episodes=10).folder
    observed = gymnasium.make("lowgate/Lander-v0", scenario=path, recipe="thesis-as-printed").reset(
        seed=1
    )[0]
    assert np.isclose(ROWS, observed[:6], atol=1e-4).all(1).any()
    shutil.rmtree(folder)
    moved = shutil.move(run, tmp_path / "moved")
    assert not any(b"private" in file.read_bytes() for file in moved.iterdir())
    for subject in (moved, moved / "scenario.yaml"):
        np.testing.assert_array_equal(
            in_order(flown(subject, 40)[:, :6]), in_order(np.float32(ROWS))
        )
    assert lowgate.bound(moved, episodes=2).statuses["solved"] == 2
    quick = {"resilience_flights": 0, "search_flights": 64}
    worst = lowgate.analyze(
        moved, "3dof-v3", episodes=40, overrides=quick | {"gravity": 3}
    ).worst_cases
    assert worst.examples[0].start["start.position.x"] in ROWS[:, 0]

    (moved / "starts.csv").write_text(table(ROWS[:5]))
    with_file(tmp_path, table(ROWS[:9]))
    scenario_of(tmp_path / "mine.yaml")  # so that the run's rows are no longer in memory
    status, _, message = cli("evaluate", moved)
    assert (status, "has changed" in message) == (2, True)
