"""Replays: a failing call, run again and recorded line by line for the student to step through."""
