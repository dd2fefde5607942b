"""What is computed from data and fitted models."""
