"""What the kinds of one family share: their data parameters, evaluation and stored form."""
