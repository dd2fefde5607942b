"""Which model predicts held-out data best: verdicts drawn from the stored rows of cross-validation trials."""
