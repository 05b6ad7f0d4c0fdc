"""Marking: running a submission's tests, and turning their outcomes into marks and feedback."""
