"""The Collections page: bring your own photos, embeddings and benchmarks."""
