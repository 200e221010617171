"""The six services, and the runtime and store that they share."""
