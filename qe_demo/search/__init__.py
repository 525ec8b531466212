"""The first stage: descriptors, indexes, geometry and the neighbour table."""
