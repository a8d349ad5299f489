"""A verdict on an exported file is true of that file: its own code is what flies."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import slow

import lowgate
from lowgate import InputError
from lowgate.evaluation.records import fly_records
from lowgate.evaluation.telemetry import trace
from lowgate.scenarios.loading import load_scenario, scenario_names
from lowgate.subjects import campaign_of, scenario_of

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
OTHER_CONVENTIONS = {"axes": "z-up", "rates": "body", "quaternion": "xyzw", "prefix": "Lm"}
ALLOCATE_CALL = "allocate(command, allocation, hardware, next);"
FLIGHT_COUNT = 32


def fly_campaign(subject, pilot, overrides=None):
    campaign = campaign_of(subject, scenario_of(subject, overrides), pilot, 0)
    return fly_records(campaign, FLIGHT_COUNT)


def get_success_rate(records):
    return (records["outcome"] == "touchdown").mean()


def copy_with_edit(path, directory, old, new):
    """Return a copy of the C file at `path`, with `old` replaced in its source."""
    source = path.read_text()
    assert old in source
    shutil.copy(path.with_suffix(".h"), directory)
    (directory / path.name).write_text(source.replace(old, new))
    return directory / path.name


@pytest.fixture(scope="module")
def three_dof(tmp_path_factory):
    return lowgate.export("3dof-v2", tmp_path_factory.mktemp("c") / "pilot.c")


@pytest.mark.parametrize(
    ("name", "pilot"),
    [
        (name, pilot) if (name, pilot) == ("3dof-v2", None) else slow(name, pilot)
        for name in scenario_names()
        for pilot in (None, "zem-zev", "polynomial")
    ],
)
def test_built_in_scenario_exports_and_flies_alike(name, pilot, tmp_path):
    expected = fly_campaign(name, pilot)
    for suffix, conventions in ((".onnx", {}), (".c", OTHER_CONVENTIONS)):
        path = lowgate.export(name, tmp_path / f"pilot{suffix}", pilot, **conventions)
        records = fly_campaign(name, path)
        # On/off engines amplify rounding, so single flights differ.
        assert get_success_rate(records) >= get_success_rate(expected) - 2 / FLIGHT_COUNT
        for column in ("fuel_used", "seconds"):
            assert np.median(records[column]) == pytest.approx(
                np.median(expected[column]), rel=0.03
            )
    if shutil.which("c++"):
        flags = ["-x", "c++", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"]
        subprocess.run(["c++", *flags, path], check=True)


def test_allocation_of_file_drives_the_engines(three_dof, tmp_path, monkeypatch):
    shut_off = ALLOCATE_CALL + " for (int i = 0; i < SETTINGS; i++) hardware[i] = 0.0f;"
    path = copy_with_edit(three_dof, tmp_path, ALLOCATE_CALL, shut_off)
    with pytest.raises(InputError, match="self-test"):
        lowgate.verify("3dof-v2", path, overrides={"requirements.success_rate": 0.5})

    monkeypatch.setenv("CFLAGS", "-DLOWGATE_NO_SELF_TEST")
    campaign = campaign_of("3dof-v2", scenario_of("3dof-v2"), path, 0)
    assert campaign.simulated_software == ()
    assert get_success_rate(fly_records(campaign, FLIGHT_COUNT)) == 0
    (telemetry,) = trace(campaign, campaign.starts(range(1)))
    np.testing.assert_allclose(np.diff(telemetry.states[4]) / 0.02, -1.62, atol=1e-3)  # free fall


@pytest.mark.parametrize("statement", ["hardware[0] = 2.0f;", "hardware[1] = 0.5f;", "return 1;"])
def test_invalid_hardware_setting_is_refused(statement, three_dof, tmp_path, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-DLOWGATE_NO_SELF_TEST")
    path = copy_with_edit(three_dof, tmp_path, ALLOCATE_CALL, f"{ALLOCATE_CALL} {statement}")
    with pytest.raises(InputError, match="a setting that the hardware does not have"):
        fly_campaign("3dof-v2", path)


def test_file_without_allocation_is_flown_and_named(cli, tmp_path):
    macros = {"MEMORY_SIZE": 0, "COMMAND_SIZE": 3, "DECISION_PERIOD": 10}
    declaration = "int lowgate_step(const float state[14], float memory[], float command[])"
    header = "".join(f"#define LOWGATE_{name} {value}\n" for name, value in macros.items())
    (tmp_path / "own.h").write_text(f"{header}{declaration};\n")
    (tmp_path / "own.c").write_text(f"{declaration} {{ return 0; }}\n")
    requirement = "--set", "requirements.success_rate=0.5"
    for command, expected_status in (("evaluate", 0), ("verify", 1)):
        status, output, _ = cli(
            command, "3dof-v2", "--pilot", "own.c", "--episodes", 9, *requirement
        )
        assert (status, "not in the pilot's file: control allocation" in output) == (
            expected_status,
            True,
        )

    (tmp_path / "own.h").write_text(f"{header}#define LOWGATE_ALLOCATION_SIZE 1\n{declaration};\n")
    with pytest.raises(InputError, match="does not define lowgate_allocate"):
        lowgate.evaluate("3dof-v2", tmp_path / "own.c")


def test_export_holds_filter_of_subject(three_dof, tmp_path):
    subject = tmp_path / "noisy.yaml"
    subject.write_text(
        "extends: 3dof-v2\nnavigation: true\nsensors: {noise: {position: 4, velocity: 2}}"
    )
    with pytest.raises(InputError, match="holds no navigation filter"):
        lowgate.evaluate(subject, three_dof)
    unfiltered = lowgate.export("3dof-v2", tmp_path / "plain.onnx")
    supplied = campaign_of(subject, scenario_of(subject), unfiltered, 0).simulated_software
    assert supplied == ("navigation filter", "control allocation")

    path = lowgate.export(subject, tmp_path / "filtered.c", "3dof-v2")
    records = fly_campaign(subject, path, {"disturbances.sensor_noise": 0})
    assert get_success_rate(records) > 0.9
    assert "navigation.nees" not in records  # the simulator's filter does not run
    limits = {
        "requirements.percentiles": [{"record": "navigation.nees", "percentile": 90, "at_most": 20}]
    }
    for command in (lowgate.verify, lowgate.analyze):
        with pytest.raises(InputError, match="runs its own filter"):
            command(subject, path, overrides=limits)
    assert get_success_rate(fly_campaign(subject, path, {"disturbances.sensor_noise": 3})) < 0.5


@pytest.mark.slow
def test_jet_table_of_file_is_flown(tmp_path):
    nozzles = load_scenario("apollo").to_data()["vehicle"]["rcs"]["jets"]["nozzles"]
    subject = tmp_path / "reversed.yaml"
    subject.write_text(
        f"extends: apollo\nvehicle: {{rcs: {{jets: {{nozzles: {nozzles[::-1]}}}}}}}".replace(
            "None", "null"
        )
    )
    for_apollo = lowgate.export("apollo", tmp_path / "apollo.c")
    assert get_success_rate(fly_campaign(subject, for_apollo)) == 0
    for_subject = lowgate.export(subject, tmp_path / "reversed.c", "apollo")
    assert get_success_rate(fly_campaign(subject, for_subject)) > 0.9
    with pytest.raises(InputError, match="gives 16 jet settings, and this vehicle takes 17"):
        fly_campaign("apollo", for_apollo, {"vehicle.rcs.jets.nozzles": [*nozzles, nozzles[0]]})
    with pytest.raises(InputError, match="no input for the site"):
        fly_campaign("apollo-hazards", for_apollo)


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "supplied"), [(".c", ()), (".onnx", ("control allocation",))])
def test_site_is_input_beside_filter(suffix, supplied, tmp_path):
    subject = tmp_path / "both.yaml"
    subject.write_text("extends: apollo-hazards\nnavigation: true")
    path = lowgate.export(
        subject, tmp_path / f"pilot{suffix}", "apollo-hazards", **OTHER_CONVENTIONS
    )
    campaign = campaign_of(subject, scenario_of(subject), path, 0)
    assert campaign.simulated_software == ("site selection", *supplied)
    records = fly_records(campaign, FLIGHT_COUNT)
    assert np.median(records["site_distance"]) < 5 < np.median(records["distance"])


def test_source_does_not_compile_with_header_of_another_export(three_dof, tmp_path):
    path = lowgate.export("3dof-v2", tmp_path / three_dof.name, axes="z-up")
    header = three_dof.with_suffix(".h").read_text()
    (tmp_path / "renamed.h").write_text(header)
    with pytest.raises(InputError, match="from another export"):
        lowgate.evaluate("3dof-v2", shutil.copy(path, tmp_path / "renamed.c"))
    for stale in (header, re.sub(r"#define LOWGATE_EXPORT_ID.*", "", header)):
        path.with_suffix(".h").write_text(stale)
        build = subprocess.run(["cc", "-fsyntax-only", path], capture_output=True, text=True)
        assert build.returncode
        assert "from another export" in build.stderr
