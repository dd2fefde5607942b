"""The speech errors that a syllabification network predicts."""
