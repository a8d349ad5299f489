"""Parameter studies: many trainings from one file."""
