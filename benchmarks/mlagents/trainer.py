"""The real ML-Agents trainer, on landers that another process flies. It runs under Python 3.8.

    python trainer.py TRAINER_FILE SEED RESULTS_FOLDER

Standard input brings the spaces, then a transition for each step. Standard output carries each
step's actions, and None at the end. Both are pickles between this program and its own parent.
"""

import os
import pickle
import sys

import numpy as np
from mlagents import torch_utils
from mlagents.trainers.environment_parameter_manager import EnvironmentParameterManager
from mlagents.trainers.learn import parse_command_line
from mlagents.trainers.simple_env_manager import SimpleEnvManager
from mlagents.trainers.trainer import TrainerFactory
from mlagents.trainers.trainer_controller import TrainerController
from mlagents_envs import base_env
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

# ML-Agents may print, so the pipe gets a descriptor of its own.
PIPE = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


def send(message):
    pickle.dump(message, PIPE)
    PIPE.flush()


class Landers(base_env.BaseEnv):
    """What Unity would be. A lander whose flight has ended asks for no decision in that step."""

    def __init__(self, behavior):
        self.count, size, branches = pickle.load(sys.stdin.buffer)
        flat = (base_env.DimensionProperty.NONE,)
        seen = base_env.ObservationSpec((size,), flat, base_env.ObservationType.DEFAULT, "state")
        self.spec = base_env.BehaviorSpec([seen], base_env.ActionSpec.create_discrete(branches))
        self.behavior, self.actions = behavior, np.zeros((self.count, len(branches)), np.float32)

    @property
    def behavior_specs(self):
        return base_env.BehaviorMapping({self.behavior: self.spec})

    def step(self):
        send(self.actions.tobytes())
        rows = np.frombuffer(pickle.load(sys.stdin.buffer), np.float32).reshape(-1, self.count)
        self.reward, self.observation = rows[0], rows[3:].T
        self.ended, self.truncated = rows[1] + rows[2] > 0, rows[2] > 0

    reset = step

    def get_steps(self, behavior_name):
        def of(chosen):
            no_group = np.zeros(chosen.sum(), np.int32)
            return {
                "obs": [self.observation[chosen]],
                "reward": self.reward[chosen],
                "agent_id": np.flatnonzero(chosen).astype(np.int32),
                "group_id": no_group,
                "group_reward": np.float32(no_group),
            }

        flying = ~self.ended
        masks = [np.zeros((flying.sum(), n), bool) for n in self.spec.action_spec.discrete_branches]
        return (
            base_env.DecisionSteps(action_mask=masks, **of(flying)),
            base_env.TerminalSteps(interrupted=self.truncated[self.ended], **of(self.ended)),
        )

    def set_actions(self, behavior_name, action):
        if not self.ended.all():
            self.actions[~self.ended] = action.discrete

    def set_action_for_agent(self, behavior_name, agent_id, action):
        self.actions[agent_id] = action.discrete

    def close(self):
        send(None)


if __name__ == "__main__":
    file, seed, folder = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    options = parse_command_line([file])
    torch_utils.set_torch_config(options.torch_settings)
    parameters = EnvironmentParameterManager(options.environment_parameters, seed)
    factory = TrainerFactory(options.behaviors, folder, True, False, seed, parameters)
    landers = Landers(next(iter(options.behaviors)))
    controller = TrainerController(factory, folder, "run", parameters, True, seed)
    controller.start_learning(SimpleEnvManager(landers, EnvironmentParametersChannel()))
    landers.close()
