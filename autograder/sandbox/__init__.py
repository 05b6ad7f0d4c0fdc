"""Runs one student's code in a confined child process."""
