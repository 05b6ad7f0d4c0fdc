"""Marking a part that is a notebook, by its test cells."""
