"""Code that runs in the warm parent and its children. It imports the standard library only."""
