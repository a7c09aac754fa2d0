"""What the rest of the package talks about: reviews, tallies, methods and scenarios."""
