"""Evaluations of any phonotactic model, each written once against `PhonotacticModel`."""
