"""Your own ZEM/ZEV law on the starter file: lowgate new mine.yaml && python guidance_law.py"""

import jax.numpy as jnp

import lowgate
from lowgate import Vector

GRAVITY, SINK, ARRIVAL = Vector(0, -1.62, 0), Vector(0, -1, 0), 60  # m/s², m/s and s


@lowgate.GuidanceLaw
def zem_zev(reading):
    state, to_go = reading.estimate, jnp.maximum(ARRIVAL - reading.seconds, 12)
    aim = SINK * (reading.seconds + to_go - ARRIVAL - 10)  # 10 m up on arrival, then straight down
    miss = aim - (state.position + state.velocity * to_go + GRAVITY * (to_go**2 / 2))
    return miss * (6 / to_go**2) - (SINK - state.velocity - GRAVITY * to_go) * (2 / to_go)


if __name__ == "__main__":
    print(lowgate.evaluate("mine.yaml", zem_zev).outcomes)
