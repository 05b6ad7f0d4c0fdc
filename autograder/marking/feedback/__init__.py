"""Explaining a failed test to the student."""
