"""An integrator that lands the starter file on an engine 25% weaker than the pilot believes.

lowgate new mine.yaml && python pilot_with_memory.py
"""

import jax.numpy as jnp  # with `import numpy as jnp` it flies the same, without being compiled

import lowgate
from lowgate import Vector


def descend(reading, memory):
    position, velocity = reading.estimate.position, reading.estimate.velocity
    distance = position.horizontal_norm()
    sink = jnp.clip((position.y - 0.35 * distance) / 8, 0, 6) + 0.6
    closing = jnp.minimum(1 / 8, 0.65 / jnp.sqrt(distance))
    error = Vector(-closing * position.x, -sink, -closing * position.z) - velocity
    trim = memory["trim"] + 0.1 * error.y * (reading.seconds - memory["seconds"])
    wanted = Vector(0.4 * error.x, 1.62 + 0.6 * error.y + trim, 0.4 * error.z)
    return wanted, {"trim": trim, "seconds": reading.seconds}


pilot = lowgate.GuidanceLaw(descend, memory={"trim": 0, "seconds": 0})

if __name__ == "__main__":
    weak = {"vehicle.main_engine.thrust": 1500}
    print(lowgate.evaluate("mine.yaml", pilot, overrides=weak).outcomes)
