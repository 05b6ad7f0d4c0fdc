"""The half that runs beside the student's code. Nothing that it says is trusted."""
