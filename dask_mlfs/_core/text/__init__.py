"""From documents to terms and their weights."""
