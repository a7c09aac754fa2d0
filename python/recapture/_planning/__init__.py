"""What more reviewers would achieve, by simulation."""
