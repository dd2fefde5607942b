"""What a lexicon shows before any model is fitted: O/E, exceptional patterns and similarity."""
