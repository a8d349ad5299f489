"""Each flight's map and site.

Neither depends on how the flight goes, so both are made before it, and the loop reveals the site
when the lander is low enough.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array
from lowgate.compilation import wide_jit
from lowgate.errors import InputError
from lowgate.hazards.chooser import Footprint, LidarMap, choose_site, coarse, margins
from lowgate.physics.terrain import SEEDS, mixed, unit_bits
from lowgate.scenarios.dispersions import disperse, draw_names
from lowgate.scenarios.lidar import SITE_DRAWS, Lidar
from lowgate.scenarios.models import Model, models_of
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.starts import Starts

TOGETHER = 16  # flights of one compiled call
REMEMBERED = 20_000  # sites; each point of a resilience curve meets the same grounds


class Scan(NamedTuple):
    """What a film shows of one flight's survey."""

    margins: np.ndarray  # [z, x] on the coarse grid; under zero is a hazard
    half: float  # m, from the target to the map's edge
    site: np.ndarray


def surveyed(scenario: Scenario, starts: Starts) -> Starts:
    """With each flight's chosen site among its draws."""
    if not scenario.lidar or scenario.lidar.rehearsal:
        return starts
    names, draws = draw_names(scenario), np.array(starts.draws)
    chooser = next((model for model in models_of(scenario) if model.kind == "site"), None)
    footprint, rows = Footprint.of(scenario), [names.index(name) for name in SITE_DRAWS]
    own = [row for row, name in enumerate(names) if ".ground." in name or ".models." in name]
    known = _known(
        scenario.ground, scenario.lidar, scenario.target, scenario.models, footprint, chooser
    )
    keys = [each.tobytes() for each in np.vstack([draws[own], starts.noise_seeds[:1]]).T]
    sites = [known.get(key) for key in keys]
    new = [number for number, site in enumerate(sites) if site is None]
    for first in range(0, len(new), TOGETHER):
        chosen = new[first : first + TOGETHER]
        found = _choose(scenario, footprint, chooser, starts.take(np.resize(chosen, TOGETHER)))
        for number, site in zip(chosen, found, strict=False):
            sites[number] = site
            if len(known) < REMEMBERED:
                known[keys[number]] = site
    draws[rows] = np.array(sites).T
    return starts._replace(draws=draws)


def scan_of(scenario: Scenario, start: Starts) -> Scan | None:
    """For one flight that has been surveyed."""
    if not (lidar := scenario.lidar) or lidar.rehearsal:
        return None
    left = _margins(*_arguments(scenario, start.take(np.zeros(TOGETHER, int))), noisy=True)[0]
    site = [start.draws[draw_names(scenario).index(name), 0] for name in SITE_DRAWS]
    return Scan(np.asarray(left), len(left) * Footprint.of(scenario).spacing / 2, np.array(site))


def has_safe_site(scenario: Scenario, starts: Starts) -> np.ndarray:
    """Whether the true ground has a site in reach that is free of hazards within the accuracy."""
    from scipy.ndimage import minimum_filter

    assert scenario.lidar
    footprint, found, count = Footprint.of(scenario), [], len(starts.numbers)
    places = np.asarray(coarse(footprint, _places(scenario.lidar)))
    near = np.arange(-(radius := math.ceil(2 * footprint.scatter)), radius + 1)
    disc = np.hypot(near[:, None], near) <= radius
    in_reach = np.hypot(places[:, None], places) <= scenario.lidar.reach
    for first in range(0, count, TOGETHER):
        chunk = starts.take(np.resize(np.arange(first, min(first + TOGETHER, count)), TOGETHER))
        for left in np.asarray(_margins(*_arguments(scenario, chunk), noisy=False)):
            found.append((minimum_filter(left, footprint=disc)[in_reach] > 0).any())
    return np.array(found[:count], bool)


@lru_cache(4)
def _known(*_: object) -> dict[bytes, np.ndarray]:
    return {}


def _places(lidar: Lidar) -> np.ndarray:
    count = round(lidar.size / lidar.cell)
    return ((np.arange(count) - (count - 1) / 2) * lidar.cell).astype(np.float32)


def _arguments(scenario: Scenario, starts: Starts) -> tuple:
    """The scenario's numbers are constants here, so that XLA folds all that follows from them."""
    return _Fixed(scenario), Footprint.of(scenario), starts.draws.T, starts.noise_seeds[0]


@jax.tree_util.register_static
class _Fixed:
    """Scenarios with the same ground, lidar and draws share a compiled program."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._key = scenario.ground, scenario.lidar, scenario.target, draw_names(scenario)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Fixed) and self._key == other._key


def _choose(
    scenario: Scenario, footprint: Footprint, chooser: Model | None, starts: Starts
) -> np.ndarray:
    """[flights, 3]"""
    arguments = _arguments(scenario, starts)
    if not chooser:
        return np.asarray(_own_sites(*arguments))
    assert scenario.lidar
    places, reach, sites = _places(scenario.lidar), scenario.lidar.reach, []
    for heights, draws in zip(np.asarray(_maps(*arguments)), starts.draws.T, strict=True):
        x, z = chooser.site(
            disperse(scenario, draws.tolist()), LidarMap(heights, places, places, reach)
        )
        if not math.hypot(x, z) <= 1.001 * reach:
            raise InputError(f"{chooser}: chose ({x:g}, {z:g}), which is beyond lidar.reach")
        sites.append(_with_height(footprint, heights, places, jnp.array([x, z])))
    return np.array(sites)


def _map(scenario: Scenario, draws: Array, seed: Array, *, noisy: bool = True) -> Array:
    assert scenario.lidar
    places = _places(scenario.lidar)
    heights = disperse(scenario, draws).world().height(jnp.asarray(places[None]), places[:, None])
    if not noisy:
        return heights
    cells = jnp.arange(heights.size, dtype=jnp.uint32).reshape(heights.shape)
    bits = mixed((seed * SEEDS).astype(jnp.uint32), cells)
    # Four uniform numbers add up to nearly a Gaussian one, at a tenth of its cost.
    normal = (sum(unit_bits(bits, first, 8) for first in (0, 8, 16, 24)) - 2) * math.sqrt(3)
    return heights + scenario.lidar.noise * normal


@jax.jit
def _with_height(footprint: Footprint, heights: Array, places: Array, site: Array) -> Array:
    """The site's x, y and z. Its height is the mean of the map's under the footpads."""
    near = site[::-1] + footprint.spacing * np.array(footprint.pads, np.float32)
    rows, columns = (abs(places - near[:, [axis]]) < footprint.spacing for axis in (0, 1))
    total = ((rows.astype(heights.dtype) @ heights) * columns).sum()
    cells = rows.sum(1) @ columns.sum(1)
    return jnp.stack([site[0], total / jnp.maximum(cells, 1), site[1]])


@wide_jit
def _own_sites(fixed: _Fixed, footprint: Footprint, draws: Array, seeds: Array) -> Array:
    lidar = fixed.scenario.lidar
    assert lidar
    places = jnp.asarray(_places(lidar))

    def one(flight: tuple[Array, Array]) -> Array:
        heights = _map(fixed.scenario, *flight)
        site = choose_site(footprint, LidarMap(heights, places, places, lidar.reach))
        return _with_height(footprint, heights, places, site)

    return jax.lax.map(one, (draws, seeds))


@jax.jit
def _maps(fixed: _Fixed, _: Footprint, draws: Array, seeds: Array) -> Array:
    return jax.lax.map(lambda flight: _map(fixed.scenario, *flight), (draws, seeds))


@partial(jax.jit, static_argnames="noisy")
def _margins(fixed: _Fixed, footprint: Footprint, draws: Array, seeds: Array, noisy: bool) -> Array:
    return jax.lax.map(
        lambda flight: margins(footprint, _map(fixed.scenario, *flight, noisy=noisy)),
        (draws, seeds),
    )
