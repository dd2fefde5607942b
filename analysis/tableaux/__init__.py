"""What is said of any grammar on tableaux: its fit, its predictions and its held-out scores."""
