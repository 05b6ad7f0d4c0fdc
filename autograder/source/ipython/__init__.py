"""Source that was written for IPython, such as a notebook that is handed in for a module, as plain Python."""
