"""The IDs under which Gymnasium knows lowgate's scenarios."""

from types import ModuleType

SCENARIOS = {
    "lowgate/Lander3DofV1-v0": "3dof-v1",
    "lowgate/Lander3DofV2-v0": "3dof-v2",
    "lowgate/Lander3DofV3-v0": "3dof-v3",
    "lowgate/Lander6Dof-v0": "6dof",
    "lowgate/Apollo-v0": "apollo",
    "lowgate/Lander-v0": "6dof",  # for any other, through the `scenario` argument
}


def register(gymnasium: ModuleType) -> None:
    for name, scenario in SCENARIOS.items():
        gymnasium.register(
            name,
            entry_point="lowgate.envs.single:LanderEnv",
            vector_entry_point="lowgate.envs.vector:LanderVectorEnv",
            # The environment checks its own calls, and two wrappers would add a tenth to a step.
            order_enforce=False,
            disable_env_checker=True,
            kwargs={"scenario": scenario},
        )
