"""Rigid-body motion of a lander, one tick at a time."""
