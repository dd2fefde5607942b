"""Theories of constraint interaction that give each candidate of a tableau a probability."""
