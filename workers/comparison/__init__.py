"""A comparison as a job: the trials that it expands into, and its summary."""
