"""Figures, drawn from a result's tables alone, for the web app and for notebooks."""
