"""A scenario as a learning task: observations, actions, rewards and training aids."""
