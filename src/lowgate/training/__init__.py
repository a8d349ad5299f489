"""Recipes, run folders and the training loop."""
