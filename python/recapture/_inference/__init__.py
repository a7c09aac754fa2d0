"""From a review to an estimate, and to the forecasts and verdicts that follow."""
