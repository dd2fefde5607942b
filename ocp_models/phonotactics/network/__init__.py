"""The network of Alderete, Tupper & Frisch: an Assessor that learns from a noisy Autoassociator's errors."""
