"""From reviewers' raw findings to a table of who found what."""
