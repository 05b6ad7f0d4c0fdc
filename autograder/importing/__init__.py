"""`import`: bringing in a course that was written for nbgrader or otter."""
