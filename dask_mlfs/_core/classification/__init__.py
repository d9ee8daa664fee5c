"""The classifiers' solvers, and the way from their scores to labels."""
