"""Fly the exported Apollo pilot in Basilisk 2.12, which needs an environment of its own.

    lowgate export apollo --axes z-up --rates body -o pilot.c
    cc -O2 -shared -fPIC pilot.c -lm -o pilot.so
    python -m venv basilisk && basilisk/bin/pip install bsk==2.12.1 scipy
    basilisk/bin/python basilisk_apollo.py ./pilot.so 300

Nothing of lowgate's is imported. The rigid body, thrusters, tank, gravity and RK4 integrator are
Basilisk's. Sensors, delay, the engine's lag and the rules of a landing are written out here, from
the scenario's numbers. Z is up, in the world and in the body.
"""

import ctypes
import json
import math
import sys
from collections import Counter, deque

import numpy as np
from Basilisk.architecture import messaging
from Basilisk.simulation import fuelTank, gravityEffector, spacecraft, thrusterDynamicEffector
from Basilisk.utilities import SimulationBaseClass
from scipy.spatial.transform import Rotation

TICK, TICK_NS = 0.02, 20_000_000
DECISION_PERIOD, DELAY, IGNITION = 10, 5, 5  # ticks
MOON_RADIUS, GRAVITY = 1_737_400.0, 1.62
TARGET = np.array([0, 0, MOON_RADIUS])
FUEL, THRUST, LAG = 800.0, 43_670.0, 0.2
INERTIA = [[21_800, 150, 100], [150, 18_500, -300], [100, -300, 17_300]]
FOOTPADS = np.array([[4.25, 0, -3.2], [-4.25, 0, -3.2], [0, 4.25, -3.2], [0, -4.25, -3.2]])
JETS = [  # in the order of the scenario's nozzles
    ([1.68 * x, 1.68 * y, 1.2], direction)
    for x, y in ((1, -1), (1, 1), (-1, -1), (-1, 1))
    for direction in ([0, 0, 1], [0, 0, -1], [-x, 0, 0], [0, -y, 0])
]


class Pilot:
    """The exported C, with the arrays that it keeps between calls."""

    def __init__(self, library):
        self.library = library
        sizes = 64, 4, 16, 1 + 2 + len(JETS)  # the two that it keeps may be longer than it needs
        self.memory, self.command, self.allocation, self.hardware = (
            (ctypes.c_float * size)() for size in sizes
        )

    def decide(self, state):
        assert not self.library.lowgate_step(
            (ctypes.c_float * 14)(*state), self.memory, self.command
        )
        return list(self.command)

    def allocate(self, command):
        """The throttle, the gimbal's two angles and the valves."""
        given = (ctypes.c_float * 4)(*command)
        assert not self.library.lowgate_allocate(given, self.allocation, self.hardware)
        return self.hardware[0], self.hardware[1:3], self.hardware[3:]


class Lander:
    """One dispersed lander in Basilisk."""

    def __init__(self, rng):
        self.simulation, self.ticks = SimulationBaseClass.SimBaseClass(), 0
        process = self.simulation.CreateNewProcess("flight")
        process.addTask(self.simulation.CreateNewTask("dynamics", TICK_NS))
        self.body, self.moon = spacecraft.Spacecraft(), gravityEffector.GravBodyData()
        self.moon.planetName, self.moon.mu = "moon", GRAVITY * MOON_RADIUS**2
        self.moon.isCentralBody = True
        self.body.gravField.gravBodies = spacecraft.GravBodyVector([self.moon])
        self._place_hub(rng)
        self._add_thrusters(rng)
        self._add_tank()
        for model in (self.body, self.tank):
            self.simulation.AddModelToTask("dynamics", model)
        self.simulation.InitializeSimulation()
        self.simulation.TotalSim.SingleStepProcesses()

    def _place_hub(self, rng):
        hub = self.body.hub
        hub.mHub, hub.IHubPntBc_B = 7000 * rng.uniform(0.98, 1.02), INERTIA
        hub.r_BcB_B = [*rng.uniform(-0.0365, 0.0365, 2), 0.3]
        hub.r_CN_NInit = TARGET + rng.uniform([-660, -30, 140.4], [-540, 30, 171.6])
        hub.v_CN_NInit = rng.uniform([15.12, -1, -5.39], [18.48, 1, -4.41])
        attitude = Rotation.from_euler("ZXY", rng.uniform(-5, 5, 3) - [0, 0, 15], degrees=True)
        hub.sigma_BNInit = attitude.as_mrp()
        hub.omega_BN_BInit = attitude.inv().apply(np.radians(rng.uniform(-2, 2, 3)))

    def _add_thrusters(self, rng):
        self.thrusters, self.nozzles = thrusterDynamicEffector.ThrusterDynamicEffector(), []
        for place, direction in [([0, 0, -1.2], [0, 0, 1]), *JETS]:
            nozzle = thrusterDynamicEffector.THRSimConfig()
            nozzle.thrLoc_B, nozzle.thrDir_B, nozzle.MinOnTime = place, direction, 0.014
            nozzle.MaxThrust, nozzle.steadyIsp = (444.8, 290.0) if self.nozzles else (0.0, 301.4)
            self.thrusters.addThruster(nozzle)
            self.nozzles.append(nozzle)
        self.on_times = messaging.THRArrayOnTimeCmdMsg()
        self.request = messaging.THRArrayOnTimeCmdMsgPayload()
        self.thrusters.cmdsInMsg.subscribeTo(self.on_times)
        self.body.addDynamicEffector(self.thrusters)
        self.full_thrust, self.throttle = THRUST * rng.uniform(0.97, 1.03), 0.0
        lean, side = math.radians(rng.uniform(0, 0.5)), rng.uniform(0, math.tau)
        self.misalignment = lean * math.cos(side), lean * math.sin(side)

    def _add_tank(self):
        """One flat cylinder has the place and the inertia of the liquid in the four tanks."""
        self.tank, self.liquid = fuelTank.FuelTank(), fuelTank.FuelTankModelUniformBurn()
        self.liquid.propMassInit = self.liquid.maxFuelMass = FUEL
        self.liquid.radiusTankInit, self.liquid.lengthTank = 2.04, 0.14
        self.tank.setTankModel(self.liquid)
        self.tank.setR_TB_B([0, 0, -1.56])
        self.tank.addThrusterSet(self.thrusters)
        self.body.addStateEffector(self.tank)

    def tick(self, throttle, gimbal, valves):
        """Basilisk's thrusters are on or off, so the main one's size and aim are set anew."""
        if self.ticks >= IGNITION:
            self.throttle += (throttle - self.throttle) * -math.expm1(-TICK / LAG)
        x, y = gimbal[1] + self.misalignment[0], -gimbal[0] + self.misalignment[1]
        self.nozzles[0].thrDir_B = [x, y, math.sqrt(1 - x * x - y * y)]
        self.nozzles[0].MaxThrust = self.full_thrust * self.throttle
        self.request.OnTimeRequest = [2 * TICK * valve for valve in (1, *valves)]
        self.on_times.write(self.request, self.ticks * TICK_NS)
        self.thrusters.UpdateState(self.ticks * TICK_NS)
        self.simulation.TotalSim.SingleStepProcesses()
        self.ticks += 1

    @property
    def fuel(self):
        return self.tank.fuelTankOutMsg.read().fuelMass


def sensed(truth, errors, fuel):
    """The pilot's 14 numbers. `errors` are in standard deviations, a row for each vector."""
    position, attitude = truth.r_CN_N - TARGET, Rotation.from_mrp(truth.sigma_BN)
    attitude = Rotation.from_rotvec(0.3 * errors[2], degrees=True) * attitude
    return [
        *position + errors[0] * (0.3 + 0.01 * np.linalg.norm(position)),
        *truth.v_CN_N + 0.1 * errors[1],
        *attitude.as_quat(scalar_first=True),
        *truth.omega_BN_B + np.radians(0.1 * errors[3]),
        fuel,
    ]


def verdict(truth, slope, lander):
    """How the flight has ended, if it has."""
    x, y, height = truth.r_CN_N - TARGET
    (a, b, c), spin = truth.sigma_BN, math.degrees(math.hypot(*truth.omega_BN_B))
    w, out = (1 - a * a - b * b - c * c) / 2, math.hypot(x, y) - 10  # a quaternion is (w, a, b, c)
    tilt = math.degrees(2 * math.atan2(math.hypot(a, b), math.hypot(w, c)))
    if (
        tilt > np.interp(height, [15, 150, 1000], [12, 30, 60])
        or spin > 10
        or (out > 0 and height < out * math.tan(math.radians(8)))
        or abs(math.degrees(2 * math.atan(c / w))) > 30
    ):
        return "left the envelope"
    if height > 12:
        return None
    pads = truth.r_BN_N - TARGET + Rotation.from_mrp(truth.sigma_BN).apply(FOOTPADS)
    if (pads[:, 2] > pads[:, :2] @ slope).all():
        return None
    drift, sink = math.hypot(*truth.v_CN_N[:2]), abs(truth.v_CN_N[2])
    gentle = drift < 1.22 and sink < 3.05 - 0.92 * drift / 1.22 and tilt < 6 and spin < 2
    return "landed" if gentle and out < 0 and lander.fuel > 80 else "crashed"


def fly(library, rng):
    lander, pilot, bias = Lander(rng), Pilot(library), rng.normal(size=(4, 3))
    rise, uphill = math.tan(math.radians(rng.uniform(0, 6))), rng.uniform(0, math.tau)
    slope = rise * np.array([math.cos(uphill), math.sin(uphill)])
    under_way = deque([[0.0] * 4] * DELAY)
    for tick in range(9000):
        truth = lander.body.scStateOutMsg.read()
        if outcome := verdict(truth, slope, lander):
            return outcome, FUEL - lander.fuel, tick * TICK
        if tick % DECISION_PERIOD == 0:
            command = pilot.decide(sensed(truth, bias + rng.normal(size=(4, 3)), lander.fuel))
        under_way.append(command)
        lander.tick(*pilot.allocate(under_way.popleft()))
    return "ran out of time", FUEL - lander.fuel, 9000 * TICK


if __name__ == "__main__":
    compiled, count = ctypes.CDLL(sys.argv[1]), int(sys.argv[2])
    assert not compiled.lowgate_self_test()
    flights = [fly(compiled, np.random.default_rng(number)) for number in range(count)]
    fuel, seconds = np.array([flight[1:] for flight in flights if flight[0] == "landed"]).T
    result = {"outcomes": Counter(flight[0] for flight in flights), "fuel_used_mean": fuel.mean()}
    print(json.dumps(result | {"fuel_used_std": fuel.std(), "flight_time_mean": seconds.mean()}))
