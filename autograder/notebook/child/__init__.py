"""The half of a notebook's marking that runs beside the student's code."""
