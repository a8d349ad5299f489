"""Fuel-optimal descent of a point mass."""
