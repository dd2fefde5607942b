"""The job kinds, and the life of a trial from submission to result."""
