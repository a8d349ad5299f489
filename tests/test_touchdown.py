"""The gear and the choice of a site, against closed forms and grounds whose answer is plain."""

import math

import numpy as np
import pytest
from helpers import begin, state_of
from scipy.spatial.transform import Rotation

import lowgate
from lowgate import InputError, LidarMap
from lowgate.evaluation.telemetry import trace
from lowgate.hazards.chooser import Footprint, choose_site
from lowgate.physics.dynamics import State
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.outcomes import Outcome
from lowgate.scenarios.settling import settle
from lowgate.subjects import campaign_of, scenario_of

STEADY = {"dispersions": [], "disturbances": {}, "sensors": {}}
PLANE = STEADY | {"lidar": None, "ground.craters": None, "ground.rocks": None}


def dropped(*drops, **changes):
    """Apollo's lander, set down parallel to each drop's slope, with its friction and velocity."""
    drawn = [
        {"key": key, "range": [1, 1]} for key in ("ground.slope_deg", "vehicle.legs.gear.friction")
    ]
    scenario = scenario_of(
        "apollo-hazards",
        PLANE | {"vehicle.fuel": 400, "ground": {"slope_deg": 1, "bearing_deg": 45}} | changes,
    )
    scenario = scenario.from_data(scenario.to_data() | {"dispersions": drawn}, "drops")
    draws = np.float32([each[:2] for each in drops]).T
    # Downhill lies between two legs, where it tips soonest.
    leans = Rotation.from_rotvec(np.outer(draws[0], [-1, 0, 1]) / 2**0.5, degrees=True)
    rows = np.zeros((14, len(drops)), np.float32)
    rows[3:6], rows[13] = np.transpose([each[2] for each in drops]), 400
    rows[6:10] = leans.as_quat(scalar_first=True).T
    rows[1] = -disperse(scenario, draws).plant().clearance(State.from_rows([*rows]))
    first = State.from_rows([*rows])
    ended = settle(scenario, draws, first, np.zeros(len(drops), np.int32))
    return [Outcome(each).label for each in ended.outcome], ended.columns(first)


def test_the_gear_takes_up_a_drop_and_friction_stops_a_slide_as_energy_says():
    outcomes, rest = dropped((0, 0.7, (0, -2, 0)), (0, 0.4, (1, 0, 0)))
    assert outcomes == ["touchdown"] * 2
    assert rest["rest.stroke"][0] == pytest.approx(7400 * 2 / (80_000 - 7400 * 1.62), rel=0.1)
    assert rest["rest.slide"][1] == pytest.approx(1 / (2 * 0.4 * 1.62), rel=0.05)


def test_each_way_for_a_landing_to_go_wrong_is_an_outcome():
    still = (0, -0.1, 0)
    drops = [(10, 0.7, still), (15, 0.7, still), (11, 0.1, still), (0, 0.7, (0, -4.5, 0))]
    outcomes, _ = dropped(*drops, (38, 3, still), (43, 3, still))
    assert outcomes[:4] == ["touchdown", "too_steep", "too_steep", "rock_strike"]
    assert outcomes[4:] == ["too_steep", "tipped_over"]
    stance = next(each for each in lowgate.check("apollo-hazards") if each.topic == "stance")
    assert 38 < float(stance.text.split("°")[0].split()[-1]) < 43
    short = {"vehicle.legs.gear.crush": [[0.05, 20000], [0.1, 42300]]}
    assert dropped((0, 0.7, (0, -3, 0)), **short)[0] == ["bottomed_out"]


@pytest.mark.parametrize(("slope", "outcome"), [(10, Outcome.TOUCHDOWN), (40, Outcome.TIPPED_OVER)])
def test_without_a_gear_a_tall_lander_does_not_land_where_it_cannot_stand(slope, outcome):
    pads = [[x, -3.2, z] for x in (-1.5, 1.5) for z in (-1.5, 1.5)]
    tall = {"vehicle.legs.footpads": pads, "vehicle.side": 1, "envelope": None}
    scenario = scenario_of("apollo", STEADY | tall | {"ground.slope_deg": slope})
    first = state_of(velocity=(0, -0.5, 0), fuel=800)
    height = first.position.y - scenario.plant().clearance(first) + 0.005
    loop, now = begin(scenario, state_of((0, height[0], 0), (0, -0.5, 0), fuel=800))
    assert loop.step(now, np.zeros((4, 1), np.float32))[0].flight.outcome[0] == outcome


def test_the_chooser_finds_the_one_clear_and_level_patch():
    rng, places = np.random.default_rng(0), np.float32(np.arange(-49.875, 50, 0.25))
    x, z = np.meshgrid(places, places)
    boulders = np.kron(rng.random((100, 100)) < 0.2, np.ones((4, 4))) * 0.8
    heights = np.where(x < 0, 0.4 * x, boulders * (np.hypot(x - 20, z + 15) > 11))
    lidar = LidarMap(np.float32(heights + rng.normal(0, 0.05, x.shape)), places, places, 40)
    footprint = Footprint.of(scenario_of("apollo-hazards"))
    assert math.dist(choose_site(footprint, lidar), (20, -15)) < 4


@pytest.mark.slow
def test_a_users_chooser_sees_only_a_noisy_map_and_the_pilot_diverts_to_its_site(monkeypatch):
    monkeypatch.setattr("lowgate.scenarios.models._MODELS", {})
    maps = []

    @lowgate.site_model
    def beside(lidar, offset):
        maps.append(lidar.heights)
        return offset, -20

    level = {"ground.craters": None, "ground.rocks": None, "ground.slope_deg": 0}

    def flown(offset):
        scenario = scenario_of("apollo-hazards", level | {"models.beside": {"offset": offset}})
        campaign = campaign_of("apollo-hazards", scenario, None, 0)
        return trace(campaign, campaign.starts([3]))[0]

    flight = flown(25)
    assert maps[0].shape == (400, 400)
    assert maps[0].std() == pytest.approx(0.05, rel=0.02)
    assert flight.outcome == Outcome.TOUCHDOWN
    assert math.dist(flight.states[[0, 2], -1], (25, -20)) < 5
    with pytest.raises(InputError, match=r"beyond lidar\.reach"):
        flown(60)
