"""Learning a prior from past reviews, and testing it on them."""
