"""A force model: Mars' thin air, with a wind. mars-wind.yaml names it and gives its parameters.

lowgate --models examples/mars_drag.py train examples/mars-wind.yaml
"""

import jax.numpy as jnp

import lowgate
from lowgate import Vector


@lowgate.force_model
def mars_drag(state, seconds, drag_area, wind_x=0.0, wind_z=0.0):
    density = 0.02 * jnp.exp(-state.position.y / 11_100)  # kg/m³
    airflow = Vector(wind_x, 0, wind_z) - state.velocity
    return airflow * (0.5 * density * drag_area * airflow.norm())
