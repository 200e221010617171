"""The public API: it checks the caller, fixes the model version, routes, and assembles the answer."""
