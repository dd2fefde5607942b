"""A simple recurrent network (Elman 1990) that predicts each segment from the features of those before it."""
