"""Reading Python source, with no grading policy."""
