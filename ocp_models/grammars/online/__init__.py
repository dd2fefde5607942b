"""Evaluating tableaux one noisy draw at a time: sampled probabilities and the online learner."""
