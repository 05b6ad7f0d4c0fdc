"""One model of a Python file: its text, its rescue, what it binds and calls. It has no grading policy."""
