"""Models that learn from a lexicon and score forms."""
