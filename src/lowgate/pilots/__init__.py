"""Pilots: whatever maps sensed state to actuator commands."""
