"""The problem: vehicle, start ranges and the rules that end a flight."""
