"""Learning algorithms. Nothing here knows about landers."""
