"""Running a class: grading it, reviewing the marks and exporting them."""
