"""One module or folder for each format that `read` knows."""
