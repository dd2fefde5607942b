"""The theories in which violations are weighted and summed: MaxEnt and Noisy Harmonic Grammar."""
