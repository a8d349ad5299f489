"""A pilot as plain C99, recorded from the very code that JAX compiles."""
