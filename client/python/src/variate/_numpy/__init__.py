"""`variate.Generator`. docs/numpy.md specifies the request that each call makes, which never changes."""
