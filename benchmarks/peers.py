"""lowgate's simulator in the shapes that Rejax and Stable-Baselines3 ask for.

Both get the same physics, features and rewards as lowgate's own learner.
"""

import math

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from gymnax.environments import spaces
from stable_baselines3.common.vec_env import VecEnv

from lowgate.task.environment import LanderEnvironment


def draw_noise(environment, key, batch):
    return jax.random.uniform(key, (environment.noise_size, batch))


class GymnaxLander:
    """One environment, for Rejax to `vmap`.

    Rejax has no multi-discrete head, so an action is one number that counts through every
    combination. A custom `vmap` rule hands the simulator the whole batch in its own layout, which
    is faster for Rejax than a plain `vmap`.
    """

    def __init__(self, environment: LanderEnvironment) -> None:
        self.environment = environment
        self.sizes = environment.action_space.sizes
        self.default_params = environment.tuning_at(0)
        self.step = jax.custom_batching.custom_vmap(self.step_one)
        self.step.def_vmap(self.vmap_rule)

    def step_batch(self, keys, state, action, tuning):
        action = jnp.stack(jnp.unravel_index(action, self.sizes)).astype(jnp.float32)
        noise = draw_noise(self.environment, keys[0], len(keys))
        state, result = self.environment.step(
            jax.tree.map(jnp.transpose, state), action, noise, tuning
        )
        done = result.terminated | result.truncated
        return result.observation.T, jax.tree.map(jnp.transpose, state), result.reward, done, {}

    def step_one(self, key, state, action, tuning):
        inputs = jax.tree.map(lambda array: array[None], (key, state, action))
        return jax.tree.map(lambda array: array[0], self.step_batch(*inputs, tuning))

    def vmap_rule(self, _size, _batched, *arguments):
        outputs = self.step_batch(*arguments)
        return outputs, jax.tree.map(lambda _: True, outputs)

    def reset(self, key, params):
        state = jax.tree.map(lambda array: array[..., 0], self.environment.initial_state(1))
        return jnp.zeros(self.environment.observation_size), state

    def action_space(self, params):
        return spaces.Discrete(math.prod(self.sizes))

    def observation_space(self, params):
        return spaces.Box(-np.inf, np.inf, (self.environment.observation_size,))


class VecLander(VecEnv):
    """A batch of environments behind one compiled call."""

    def __init__(self, environment: LanderEnvironment, envs: int) -> None:
        self.state, self.key = environment.initial_state(envs), jax.random.key(0)
        tuning = environment.tuning_at(0)

        @jax.jit
        def advance(state, actions, key):
            key, step_key = jax.random.split(key)
            state, result = environment.step(
                state, actions.T, draw_noise(environment, step_key, envs), tuning
            )
            return (
                state,
                key,
                result.observation.T,
                result.reward,
                result.terminated | result.truncated,
            )

        self.advance = advance
        super().__init__(
            envs,
            gymnasium.spaces.Box(-np.inf, np.inf, (environment.observation_size,)),
            gymnasium.spaces.MultiDiscrete(environment.action_space.sizes),
        )

    def reset(self):
        self.step_async(np.zeros((self.num_envs, len(self.action_space.nvec))))
        return self.step_wait()[0]

    def step_async(self, actions):
        self.state, self.key, *self.result = self.advance(self.state, np.float32(actions), self.key)

    def step_wait(self):
        return *map(np.array, self.result), [{} for _ in range(self.num_envs)]

    def get_attr(self, attr_name, indices=None):
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        """Nothing is held open."""

    def set_attr(self, attr_name, value, indices=None):
        raise NotImplementedError

    def env_method(self, method_name, *args, indices=None, **kwargs):
        raise NotImplementedError
