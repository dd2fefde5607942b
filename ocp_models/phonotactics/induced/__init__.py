"""Hayes & Wilson's (2008) MaxEnt phonotactic learner, with exact expectations."""
