"""The JSON API. A view parses, calls an operation and replies."""
