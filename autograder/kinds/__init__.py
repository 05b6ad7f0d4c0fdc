"""The kinds of rubric item other than "code", and the rules that an item may have. Each is a feature."""
