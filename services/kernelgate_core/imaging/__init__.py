"""Decoding images, and the descriptors that several workloads share."""
