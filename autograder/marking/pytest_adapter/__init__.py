"""Collecting a course's tests with pytest, and running them on code that is in the sandbox."""
