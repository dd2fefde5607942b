"""One module for each job kind. The registry finds each module's `KIND`."""
