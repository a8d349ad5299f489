"""How long a pilot takes to decide."""

import time
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from lowgate.arrays import Array
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.lanes import begin, observe
from lowgate.evaluation.telemetry import Telemetry
from lowgate.physics.dynamics import State
from lowgate.scenarios.sensors import Reading


@dataclass(frozen=True)
class Latency:
    """In s, on this machine, with the call from Python included."""

    mean: float
    longest: float


def decision_latency(campaign: Campaign, flight: Telemetry) -> Latency:
    """Over the decisions of one flight, taken one at a time as they would be on board."""
    pilot, period = campaign.pilot, campaign.pilot.signature.decision_period
    first = begin(campaign.loop, campaign.starts(range(1)), 0).loop
    rest = jax.device_get(observe(campaign.loop, first)[1])[2:]

    def decide(rows: Array, memory: Array) -> tuple[Array, Array]:
        return pilot.decide(Reading(State.from_rows([*rows]), rows[-1], *rest), memory, None)

    call: Any = jax.jit(decide) if pilot.compiles else decide
    memory, seconds = np.zeros((pilot.signature.memory_size, 1), np.float32), []
    table = np.vstack([flight.states, flight.seconds], dtype=np.float32)
    readings = table[:, :-1:period].T[..., None].copy()
    call(readings[0], memory)  # compiles
    for reading in readings:
        began = time.perf_counter()
        memory = np.asarray(call(reading, memory)[1])
        seconds.append(time.perf_counter() - began)
    return Latency(float(np.mean(seconds)), max(seconds))
