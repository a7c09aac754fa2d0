"""Simulated reviews, and the sweeps that score methods on them."""
