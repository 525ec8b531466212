"""The home page: one query, its two rankings, and why they differ."""
