"""A mixed radiograph, split into parts that add up to it."""
