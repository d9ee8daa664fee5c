"""The reads that classifiers make."""
