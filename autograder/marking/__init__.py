"""From tests to marks."""
