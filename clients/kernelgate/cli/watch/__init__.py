"""`kernelgate watch`. The gateway tracks, counts and confirms; this only reads, sums and draws."""
