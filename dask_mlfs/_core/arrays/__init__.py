"""Chunks as plain arrays, and what selection and classification both do with them."""
