"""Readers and writers of the files that phonologists bring. Start at `reading`."""
