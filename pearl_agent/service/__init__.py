"""`pearl serve`: streams that are left running, and the ways to reach them."""
