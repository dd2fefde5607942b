"""The claims of Alderete, Tupper & Frisch beside our results: `python -m analysis.replication ROOTS`."""
