"""The report on one review: its content, and its wording."""
