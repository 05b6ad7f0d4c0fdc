"""Stored marks, staff decisions, the late policy and LMS files."""
