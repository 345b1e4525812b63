"""From a saved file to typed columns, and the checks on them."""
