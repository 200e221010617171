"""Loading a training table and working out its schema."""
