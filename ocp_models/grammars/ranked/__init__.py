"""The theories of strict domination: Stochastic OT and partial orders."""
