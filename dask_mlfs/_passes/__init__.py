"""Each named pass over the data."""
