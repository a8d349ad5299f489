"""Training and scoring on Gymnasium's environments."""
