"""One picture of a flight, for videos, Gymnasium and the keyboard alike. It needs no display."""
