"""The one error that means "fix your input", as opposed to a fault in the kit."""


class UserError(Exception):
    """Bad usage or input. The message names the cause and the fix; the command exits with 2."""
