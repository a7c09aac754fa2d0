"""Checks, text, files, threads and tables. Nothing here knows about reviews."""
