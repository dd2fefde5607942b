"""Finding, ordering and aggregating trials by any parameter or metric."""
