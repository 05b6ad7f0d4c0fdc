"""Making, verifying and handing out a course."""
