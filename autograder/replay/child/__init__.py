"""The half of a replay that runs beside the student's code, and records it."""
