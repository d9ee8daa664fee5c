"""Any input as row chunks in a Dask graph, and the ways to map and reduce over them."""
