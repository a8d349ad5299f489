"""Landings on rough ground and from orbit, and the gear against MuJoCo and NASA's figure."""

import math
import sys
import time
from pathlib import Path

import numpy as np
from commands import FRESH_SEED, SEEDS, command_line, measured
from landings import scored, trained
from scipy.spatial.transform import Rotation
from tables import each, landings, row, span

import lowgate
from lowgate.evaluation.hazards import analyze_fields
from lowgate.evaluation.records import fly_records, has_landed
from lowgate.physics.dynamics import State
from lowgate.physics.engines import STANDARD_GRAVITY
from lowgate.scenarios.dispersions import disperse, draw_names
from lowgate.scenarios.outcomes import Outcome
from lowgate.scenarios.settling import settle
from lowgate.subjects import campaign_of, scenario_of

FLIGHTS, LAW_FLIGHTS, MOST_SECONDS = 20_000, 5000, 600
HARD = "0.999 0.999 0.001"  # MuJoCo's impedance of a nearly rigid constraint
MOST_DELTA_V, MOST_COST = 1960, 3
DROPS, DRAWN = 500, ("ground.slope_deg", "ground.bearing_deg", "vehicle.legs.gear.friction")


def apollo_hazards(results):
    runs = yield from trained(
        results, "apollo-hazards", 0.995, MOST_SECONDS, SEEDS[:3], flights=FLIGHTS
    )
    blind = scored(runs[0], flights=FLIGHTS, overrides={"lidar": None})
    yield row("moon", "`apollo-hazards`: the first pilot, landing blind (%)", landings(blind), ...)
    campaigns = (campaign_of(run, scenario_of(run), None, FRESH_SEED) for run in runs)
    fields = [analyze_fields(campaign, fly_records(campaign, FLIGHTS)) for campaign in campaigns]
    hopeless = each((found.without_safe_site for found in fields), ".0f")
    yield row("moon", "`apollo-hazards`: failures on a field with no safe site", hopeless, ...)


def delta_v(pilot, flights):
    """The mean of the landings from orbit, in m/s, with the jets' share of the propellant."""
    scenario = scenario_of("apollo-pdi")
    records = fly_records(campaign_of("apollo-pdi", scenario, pilot, FRESH_SEED), flights)
    left = scenario.vehicle.dry_mass * records["factor.dry_mass"] + records["final.fuel"]
    exhaust = scenario.vehicle.engine.specific_impulse * STANDARD_GRAVITY
    return exhaust * np.log1p(records["fuel_used"] / left)[has_landed(records)].mean()


def apollo_pdi(results):
    runs = yield from trained(
        results, "apollo-pdi", 0.999, MOST_SECONDS, SEEDS[:3], flights=FLIGHTS
    )
    ours = [delta_v(run, LAW_FLIGHTS) for run in runs]
    title = "`apollo-pdi`: delta-v of {} (m/s)".format
    yield row("moon", title("the learnt pilots"), span(ours), ..., met=max(ours) <= MOST_DELTA_V)
    laws = [delta_v(law, LAW_FLIGHTS) for law in ("polynomial", "zem-zev")]
    yield row("moon", title("`polynomial` and `zem-zev`"), each(laws, ".0f"), ...)


def rough_cost(_):
    """One pilot, so that the flights are alike. Each time is of a second campaign."""
    bare, seconds = {"lidar": None, "vehicle.legs.gear": None}, {}
    kinds = {
        "flat": bare | {"ground.craters": None, "ground.rocks": None},
        "rough": bare,
        "rough, with the gear": {"lidar": None},
        "rough, with the gear and the lidar": {},
    }
    for kind, changes in kinds.items():
        for flights in (100, FLIGHTS):
            began = time.perf_counter()
            lowgate.evaluate("apollo-hazards", episodes=flights, seed=flights, overrides=changes)
            seconds[kind] = time.perf_counter() - began
    flat, *rough = seconds.values()
    yield row(
        "moon",
        "A flight's time over a flat one's: on rough ground, with the gear, and with the lidar too",
        each(taken / flat for taken in rough),
        MOST_COST,
        met=max(rough) <= MOST_COST * flat,
    )


def large_elevation(results):
    path = Path(results, "large.tif")
    program = (
        "import sys, numpy, rasterio; h = numpy.float32(numpy.random.rand(6000, 6000));"
        "f = rasterio.open(sys.argv[1], 'w', 'GTiff', 6000, 6000, 1, '+proj=eqc +R=1737400',"
        "rasterio.Affine(2, 0, 0, 0, -2, 0), 'float32'); f.write(h, 1); f.close()"
    )
    measured([sys.executable, "-c", program, path])  # apart, or its memory would count below
    _, seconds, memory = measured(
        command_line("check", "apollo", "--set", f"ground.elevation={path}")
    )
    yield row(
        "moon",
        "`check` with an elevation file of 6000 × 6000 cells",
        f"{seconds:.1f} s, {memory:.2f} GB",
        "5 s, 1 GB",
        met=seconds <= 5 and memory <= 1,
    )


def drops(count, slopes, speed, sink, tilt_deg, spin_deg, frictions, **changes):
    """Apollo's lander as its first pad touches a plane, with all else uniform within its limit."""
    dispersions = [{"key": key, "range": [1, 1]} for key in DRAWN]
    plain = {"lidar": None, "ground.craters": None, "ground.rocks": None, "ground.radius": 1e4}
    plain |= {"vehicle.fuel": 400, "target.radius": 1e3, "disturbances": {}, "sensors": {}}
    plain |= {"vehicle.main_engine.bell": None, "vehicle.legs.gear.resting_tilt_deg": 89}
    scenario = scenario_of("apollo-hazards", plain | changes | {"dispersions": []})
    scenario = scenario.from_data(scenario.to_data() | {"dispersions": dispersions}, "drops")
    assert draw_names(scenario) == tuple(f"drawn.{key}" for key in DRAWN)
    rng = np.random.default_rng(FRESH_SEED)
    draws = np.float32([rng.uniform(*ends, count) for ends in (slopes, (0, 360), frictions)])

    def in_disc(radius):
        turned = radius * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        return np.array([turned.real, 0 * turned.real, turned.imag])

    velocity = in_disc(speed) - np.outer([0, 1, 0], rng.uniform(*sink, count))
    attitude = Rotation.from_rotvec(in_disc(tilt_deg).T, degrees=True).as_quat(scalar_first=True)
    rows = np.float32(
        [
            *np.zeros((3, count)),
            *velocity,
            *attitude.T,
            *np.radians(in_disc(spin_deg)),
            [400] * count,
        ]
    )
    rows[1] = -disperse(scenario, draws).plant().clearance(State.from_rows([*rows]))
    outcomes = settle(scenario, draws, State.from_rows([*rows]), np.zeros(count, np.int32)).outcome
    return scenario, draws, rows, outcomes


def gear_stability(_):
    """NASA TN D-6850 gives 0.998 for slopes of up to 12°."""
    *_, outcomes = drops(20_000, (0, 12), 1.22, (0, 2.13), 6, 2, (0.4, 1))
    stable = (outcomes != Outcome.TIPPED_OVER).mean()
    title = "The share that stay up, of 20,000 drops within Apollo's limits on slopes of up to 12°"
    yield row("moon", title, f"{stable:.4f}", ..., met=stable >= 0.998)


def gear_in_mujoco(_):
    """Steep, sticky and fast enough that about half of the drops tip over."""
    longer = {"vehicle.legs.gear.crush.1.0": 1.6}  # so that none ends by bottoming out
    scenario, draws, rows, outcomes = drops(
        DROPS, (15, 33), 2, (0.5, 2), 6, 2, (0.8, 1.3), **longer
    )
    ours = outcomes == Outcome.TIPPED_OVER
    theirs = [
        tips_in_mujoco(disperse(scenario, drawn.tolist()), state)
        for drawn, state in zip(draws.T, rows.T, strict=True)
    ]
    agreed = (ours == theirs).mean()
    yield row(
        "moon",
        f"Rest or tip as in MuJoCo, over {DROPS} drops about the tipping boundary",
        f"{agreed:.1%}; {ours.sum()} tip here and {sum(theirs)} there",
        "95%",
        met=agreed >= 0.95,
    )


def tips_in_mujoco(flown, state):
    """Each leg is a slide joint with dry friction, and each pad a small ball on MuJoCo's plane."""
    import mujoco

    def text(values):
        return " ".join(f"{float(value):.9g}" for value in values)

    vehicle, gear, fuel, ball = flown.vehicle, flown.vehicle.gear, float(state[13]), 0.02
    centre = np.array([*vehicle.mass_model.centre(fuel).map(float)])
    pads = [
        np.array([*pad.vector.map(float)]) - centre + [0, ball, 0] for pad in vehicle.legs.footpads
    ]
    legs = "".join(
        f'<body pos="{text(pad)}"><joint type="slide" axis="0 1 0" solreffriction="0.004 1" '
        f'solimpfriction="{HARD}" frictionloss="1"/><geom size="{ball}" mass="2"/></body>'
        for pad in pads
    )
    normal = np.array(
        [*flown.world().surface_under(State.from_rows([*state]).position).upward.map(float)]
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option timestep="0.001" gravity="0 -1.62 0" cone="elliptic" impratio="10"/>'
        f'<default><geom friction="{gear.friction} 0 0" solref="0.004 1" solimp="{HARD}"/>'
        "</default>"
        f'<worldbody><geom type="plane" size="0 0 1" zaxis="{text(normal)}"/><body><freejoint/>'
        f'<inertial pos="0 0 0" mass="{vehicle.dry_mass + fuel}" '
        f'fullinertia="{text(vehicle.mass_model.inertia(fuel))}"/>{legs}</body></worldbody></mujoco>'
    )
    data, attitude = mujoco.MjData(model), Rotation.from_quat(state[6:10], scalar_first=True)
    data.qpos[:7] = [*state[:3], *state[6:10]]
    data.qvel[:6] = [*state[3:6], *attitude.inv().apply(state[10:13])]
    calm = 0
    while data.time < 30 and calm < 100:
        model.dof_frictionloss[6:] = gear.force_at(data.qpos[7:])
        mujoco.mj_step(model, data, 5)
        calm = (calm + 1) * (abs(data.qvel).max() < 0.005)
        if data.xmat[1, 4] < math.cos(math.radians(80)):
            return True
    return False
