"""The Learn page: six steps, each with one figure to play with."""
