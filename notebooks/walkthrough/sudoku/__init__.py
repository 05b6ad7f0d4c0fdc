"""The Sudoku lesson."""
