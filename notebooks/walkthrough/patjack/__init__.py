"""The Patjack lesson."""
