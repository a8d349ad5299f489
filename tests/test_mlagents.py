import jax
import numpy as np
import onnx
import onnxruntime
import pytest

import lowgate
from lowgate import InputError
from lowgate.agents.networks import forward
from lowgate.interop.mlagents.onnx_export import to_onnx
from lowgate.pilots.policy import Policy
from lowgate.subjects import policy_of
from lowgate.training.request import Request

TABLE_A11 = """
default_settings:
  hyperparameters: {lambd: 0.5, num_epoch: 3, batch_size: 128}
  summary_freq: 1000
behaviors:
  LunarLander:
    trainer_type: ppo
    hyperparameters:
      buffer_size: 2048
      learning_rate: 3.5e-4
      beta: 1e-3
      lambda: 0.95
    network_settings: {normalize: true, hidden_units: 256, memory: null}
    max_steps: 1.0e7
engine_settings: {time_scale: 20}
"""


@pytest.fixture
def resolve(tmp_path):
    def read(text, scenario="3dof-v3", **options):
        (tmp_path / "trainer.yaml").write_text(text)
        return Request(scenario, tmp_path / "trainer.yaml", **options).resolve()

    return read


def test_the_thesis_own_file_gives_the_thesis_recipe(resolve, caplog):
    ends = {"ppo.learning_rate.1": 1e-10, "ppo.entropy_weight.1": 3 * 1e-5}
    thesis = Request("3dof-v3", "thesis-as-printed", overrides=ends).resolve()
    assert resolve(TABLE_A11).recipe == thesis.recipe
    (notice,) = caplog.messages
    assert notice.endswith("summary_freq, engine_settings")


def test_memory_is_read_as_whole_sequences(resolve):
    recipe = resolve(TABLE_A11.replace("null", "{memory_size: 64, sequence_length: 48}")).recipe
    ppo = recipe.ppo
    assert (recipe.network.memory, ppo.sequence_length, ppo.rollout_steps, ppo.minibatch) == (
        32,
        48,
        96,
        96,
    )


def test_schedules_are_chosen_one_by_one(resolve):
    choices = "learning_rate_schedule: Constant\n      beta_schedule: linear"
    ppo = resolve(TABLE_A11.replace("lambda: 0.95", choices)).recipe.ppo
    assert (ppo.learning_rate, ppo.clip, ppo.entropy_weight) == (
        (3.5e-4,),
        (0.2,),
        (3e-3, 3 * 1e-5),
    )


def test_one_schedule_spans_the_stages(resolve):
    rates = [stage.learner.learning_rate for stage in resolve(TABLE_A11, "6dof").recipe.plan()]
    np.testing.assert_allclose(
        np.divide(rates, 3.5e-4), [[1, 0.5], [0.5, 0.25], [0.25, 0]], atol=1e-6
    )


def test_parameters_seed_and_strength_are_honoured(resolve):
    manifest = resolve(
        "behaviors: {A: {reward_signals: {extrinsic: {strength: 2}}}}\n"
        "env_settings: {seed: 9}\n"
        "environment_parameters:\n"
        "  vehicle.dry_mass: 7.5e3\n"
        "  start.position.y:\n"
        "    {sampler_type: uniform, sampler_parameters: {min_value: 9, max_value: 20}}"
    )
    scenario = manifest.scenario
    assert (manifest.seed, scenario.vehicle.dry_mass, scenario.start.position.y) == (
        9,
        7500,
        (9, 20),
    )
    assert manifest.recipe.rewards.ground_crash.weight == (-10,)


def test_several_behaviours_need_a_name(resolve):
    text = "behaviors: {BigJump: {max_steps: 1000}, SmallJump: {max_steps: 2000}}"
    with pytest.raises(InputError, match=r"BigJump, SmallJump.*--behavior"):
        resolve(text)
    assert resolve(text, behavior="smalljump").recipe.steps == 2000


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("behaviors: {A: {reward_signals: {curiosity: {}}}}", "curiosity"),
        (
            "behaviors: {A: {trainer_type: sac, network_settings: {memory: {memory_size: 8}}}}",
            "memory",
        ),
        ("behaviors: {A: {self_play: {window: 5}}}", "self_play"),
        ("behaviors: {A: {init_path: old}}", "init_path"),
        ("behaviors: {A: {trainer_type: poca}}", "valid: ppo, sac"),
        ("behaviors: {A: {trainer_type: sac, hyperparameters: {beta: 1}}}", "beta"),
        ("behaviors: {A: {hyperparameters: {lambd: 0.9, lambda: 0.8}}}", "lambda"),
        ("behaviors: {A: {hyperparameters: {bach_size: 9}}}", "did you mean 'batch_size'"),
        ("behaviors: {A: }\nenvironment_parameters: {scale: 2}", "environment_parameters.scale"),
        ("behaviors: {A: }\nenvironment_parameters: {gravity: {curriculum: []}}", "curriculum"),
        ("behaviors: {A: }\nenvironment_parameters: {gravity: -1}", "gravity"),
        ("default: {trainer: ppo, batch_size: 64}", "old flat format"),
    ],
)
def test_what_would_change_learning_is_refused_by_name(resolve, text, named):
    with pytest.raises(InputError, match=rf"trainer\.yaml.*{named}"):
        resolve(text)


@pytest.mark.parametrize("activation", ["relu", "swish"])
def test_the_unity_layout(activation):
    packaged = policy_of("6dof")
    data = packaged.design.to_data()
    data["settings"]["network"]["activation"] = activation
    policy = Policy(packaged.design.from_data(data, ""), packaged.actor, packaged.normalizer)
    model = onnx.load_from_string(to_onnx(policy))
    onnx.checker.check_model(model, full_check=True)
    assert model.opset_import[0].version == 9

    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [output.name for output in session.get_outputs()]

    def run(observations, masks):
        feed = {"obs_0": np.float32(observations), "action_masks": np.float32(masks)}
        return dict(zip(names, session.run(None, feed), strict=True))

    spread = np.random.default_rng(0).normal(size=(20_000, policy.design.observer.size))
    observations = spread / policy.normalizer.scale.T + policy.normalizer.mean.T
    found, space = run(observations, np.ones((20_000, 11))), policy.design.action_space
    constants = ("version_number", "memory_size", "discrete_action_output_shape")
    assert [found[name].tolist() for name in constants] == [[3], [0], [[2, 3, 3, 3]]]
    seen = policy.normalizer.apply(jax.numpy.float32(observations.T))
    outputs = forward(policy.actor, policy.design.network, seen)
    assert (found["deterministic_discrete_actions"] == space.mode(outputs).T).mean() > 0.9999
    chance_of_best = jax.nn.softmax(space.logits(outputs), axis=1).max(1).mean()
    agreement = (found["discrete_actions"] == found["deterministic_discrete_actions"]).mean()
    assert agreement == pytest.approx(float(chance_of_best), abs=0.006)
    only = np.tile([1, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0], (50, 1))
    assert run(observations[:50], only)["discrete_actions"].tolist() == [[0, 2, 1, 0]] * 50


def test_the_flag_selects_the_layout(tmp_path):
    model = onnx.load(lowgate.export("3dof-v1", tmp_path / "unity.onnx", ml_agents=True))
    assert [node.name for node in model.graph.input] == ["obs_0", "action_masks"]


def test_a_sac_file_gives_a_sac_learner(resolve):
    values = "{steps_per_update: 20.0, batch_size: 64, init_entcoef: 0.5, buffer_init_steps: 1000}"
    text = f"behaviors: {{A: {{trainer_type: SAC, hyperparameters: {values}}}}}"
    recipe = resolve(text, "6dof").recipe
    assert (recipe.actions, recipe.ppo, len(recipe.plan())) == ("continuous", None, 3)
    for sac in (stage.learner for stage in recipe.plan()):
        assert sac.envs * sac.rollout_steps / sac.updates == 20
        assert (sac.algorithm, sac.minibatch, sac.temperature) == ("sac", 64, 0.5)
        assert (sac.random_steps, sac.learning_rate, sac.tau) == (1000, (3e-4,), 0.005)
