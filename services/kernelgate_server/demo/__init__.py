"""`kernelgate demo`, and the small data sets that it and the tests train on."""
