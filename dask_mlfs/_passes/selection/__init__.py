"""The reads that selectors make."""
