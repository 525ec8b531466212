"""Collections: build, store, open and search."""
