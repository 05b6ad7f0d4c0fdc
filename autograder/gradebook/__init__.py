"""Stored marks, overrides, late penalties and LMS gradebook files."""
