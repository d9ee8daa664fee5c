"""Scores of features, and the rules that choose among them."""
