"""ML-Agents' trainer file (0.27 to 1.1), with its defaults.

Every key is used, or named as ignored, or refused.
"""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from lowgate.agents.networks import MAX_LAYERS, MAX_MEMORY, MAX_UNITS
from lowgate.files.settings import Count, Fraction, NonNegative, Positive, Settings, Whole, one_of

_IGNORED = object()
Ignored = Annotated[Any, _IGNORED]
Decay = Annotated[str, one_of("schedule", lambda: ("linear", "constant"))]


def _refused(remedy: str) -> BeforeValidator:
    def check(value: Any) -> None:
        if value is not None and value is not False:
            raise ValueError(f"changes learning, and lowgate does not support it; {remedy}")

    return BeforeValidator(check)


Refused = Annotated[Any, _refused("remove it")]
RefusedStart = Annotated[Any, _refused("use --initialize-from with a lowgate run")]


class Section(Settings):
    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {} if data is None else data

    def ignored_keys(self) -> Iterator[str]:
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Section):
                yield from (f"{name}.{key}" for key in value.ignored_keys())
            elif _IGNORED in field.metadata and name in self.model_fields_set:
                yield name


class PPOHyperparameters(Section):
    batch_size: Count = 1024
    buffer_size: Count = 10240
    learning_rate: NonNegative = 3e-4
    beta: NonNegative = 5e-3
    epsilon: Positive = 0.2
    lambd: Fraction = 0.95
    num_epoch: Count = 3
    learning_rate_schedule: Decay = "linear"
    beta_schedule: Decay | None = None  # both follow the learning rate's by default
    epsilon_schedule: Decay | None = None
    shared_critic: Refused = None


class SACHyperparameters(Section):
    batch_size: Count = 128
    buffer_size: Count = 50_000
    buffer_init_steps: Whole = 0
    learning_rate: NonNegative = 3e-4
    learning_rate_schedule: Decay = "constant"
    tau: Fraction = 0.005
    steps_per_update: Annotated[Positive, Field(ge=0.01, le=1000)] = 1
    init_entcoef: Positive = 1
    reward_signal_steps_per_update: Ignored = None  # paces curiosity and GAIL
    save_replay_buffer: Ignored = None  # lowgate always saves it


class Memory(Section):
    sequence_length: Annotated[Count, Field(le=1024)] = 64
    memory_size: Annotated[Count, Field(le=2 * MAX_MEMORY, multiple_of=2)] = 128


class Network(Section):
    normalize: bool = False
    hidden_units: Annotated[Count, Field(le=MAX_UNITS)] = 128
    num_layers: Annotated[Count, Field(le=MAX_LAYERS)] = 2
    memory: Memory | None = None
    deterministic: Refused = None
    vis_encode_type: Ignored = None
    goal_conditioning_type: Ignored = None


class Extrinsic(Section):
    gamma: Fraction = 0.99
    strength: Positive = 1
    network_settings: Ignored = None


class RewardSignals(Section):
    extrinsic: Extrinsic = Field(default_factory=Extrinsic)
    curiosity: Refused = None
    gail: Refused = None
    rnd: Refused = None


class Behavior(Section):
    trainer_type: Annotated[str, one_of("trainer", lambda: ("ppo", "sac"))] = "ppo"
    network_settings: Network = Field(default_factory=Network)
    reward_signals: RewardSignals = Field(default_factory=RewardSignals)
    max_steps: Count = 500_000
    time_horizon: Count = 64
    init_path: RefusedStart = None
    self_play: Refused = None
    behavioral_cloning: Refused = None
    summary_freq: Ignored = None
    checkpoint_interval: Ignored = None
    keep_checkpoints: Ignored = None
    even_checkpoints: Ignored = None
    threaded: Ignored = None


class PPOBehavior(Behavior):
    hyperparameters: PPOHyperparameters = Field(default_factory=PPOHyperparameters)


class SACBehavior(Behavior):
    hyperparameters: SACHyperparameters = Field(default_factory=SACHyperparameters)


class EnvSettings(Section):
    seed: Annotated[int, Field(ge=-1)] = -1  # -1: none
    env_path: Ignored = None
    env_args: Ignored = None
    base_port: Ignored = None
    num_envs: Ignored = None  # Unity processes
    num_areas: Ignored = None
    timeout_wait: Ignored = None
    max_lifetime_restarts: Ignored = None
    restarts_rate_limit_n: Ignored = None
    restarts_rate_limit_period_s: Ignored = None


class CheckpointSettings(Section):
    initialize_from: RefusedStart = None
    inference: Annotated[Any, _refused("use `lowgate evaluate`")] = None
    resume: Annotated[Any, _refused("use --resume")] = None
    load_model: Annotated[Any, _refused("use --resume")] = None
    run_id: Ignored = None
    results_dir: Ignored = None
    force: Ignored = None
    train_model: Ignored = None


class TrainerFile(Section):
    behaviors: dict[str, Any] | None = None
    default_settings: dict[str, Any] | None = None
    environment_parameters: dict[str, Any] | None = None
    env_settings: EnvSettings = Field(default_factory=EnvSettings)
    checkpoint_settings: CheckpointSettings = Field(default_factory=CheckpointSettings)
    engine_settings: Ignored = None
    torch_settings: Ignored = None
    debug: Ignored = None
