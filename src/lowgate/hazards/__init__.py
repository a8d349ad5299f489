"""Hazard avoidance: the lidar's map of each flight's ground, and the choice of a site on it."""
