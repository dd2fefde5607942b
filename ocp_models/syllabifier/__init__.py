"""Warker and Dell's task, binding unordered segments to positions, and two networks that learn it."""
