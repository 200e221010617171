"""Training and evaluating the detector and the classifier of crops."""
