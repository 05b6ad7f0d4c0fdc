"""The Trash lesson."""
