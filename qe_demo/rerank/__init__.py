"""Re-rankers: a first-stage ranking in, a better one out."""
