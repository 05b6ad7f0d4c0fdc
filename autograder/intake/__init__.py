"""From folders and LMS zips to the source that a student wrote."""
