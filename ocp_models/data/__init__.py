"""The kinds of data that phonologists bring, as immutable objects."""
