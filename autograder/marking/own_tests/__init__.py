"""Marking the tests that a student wrote."""
