"""Translating an otter master into the cells that every notebook here has."""
