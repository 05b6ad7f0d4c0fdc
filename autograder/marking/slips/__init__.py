"""Small slips, which cost one item, and not all of it."""
