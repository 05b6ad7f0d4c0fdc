"""The one error that means "fix your input", as opposed to a fault in the kit."""


class UserError(Exception):
    """Bad usage or input. The message names the cause and the fix; the command exits with 2."""

    def _render_traceback_(self) -> list[str]:
        """Have a notebook show only the message. The kit's own lines would not help."""
        return [f"UserError: {self}"]
