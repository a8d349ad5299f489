"""Monte Carlo scoring of a pilot on a scenario."""
