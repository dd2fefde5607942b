"""Goldrick's three forces: one specific to the input, one for the target and one for its competitor."""
