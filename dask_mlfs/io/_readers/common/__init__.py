"""What the readers share: a source is split, parsed in blocks, and stacked."""
