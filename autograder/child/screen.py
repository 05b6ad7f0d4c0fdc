"""Answering the commands that only clear the screen or ask about it, since no process can be started."""

import io
import os
import re
import subprocess
from typing import Any, Self

COLUMNS, LINES = 80, 24
# Each command prints this text, apart from codes for the terminal.
_COMMANDS = {
    r"(\S*/)?(clear|reset)( -\w)?|cls|clear-host|tput (clear|reset)": "",
    r"(printf|echo( -\w+)?) [\"']?((\\033|\\e|\\x1b|\x1b)(c|\[[\d;]*[hj]))+[\"']?": "",
    r"tput cols": f"{COLUMNS}\n",
    r"tput lines": f"{LINES}\n",
    r"stty size": f"{LINES} {COLUMNS}\n",
    r"|color( \w+)?|title .*|chcp \d+|mode con.*|tput \w+( \d+)*": "",
}
_WRAPPING = re.compile(r"^(\S*sh -c|cmd(\.exe)? /c|powershell( -command)?) |\d?> ?(/dev/)?null?")


def output_of(command: Any) -> str | None:
    """Give what the command prints, or None unless every part of it is in `_COMMANDS`."""
    words = command if isinstance(command, list | tuple) else [command]
    printed = ""
    for part in re.split(r"\|\||&&?|;(?!\d)", " ".join(map(str, words)).lower()):
        part = _WRAPPING.sub("", part.strip()).strip()
        found = next((text for pattern, text in _COMMANDS.items() if re.fullmatch(pattern, part)), None)
        if found is None:
            return None
        printed = printed or found
    return printed


class _Finished:
    """As much of a `Popen` as a command that has already ended needs."""

    returncode = 0
    stdin = stderr = None

    def __init__(self, args: Any, output: str, options: dict[str, Any]) -> None:
        self.args = args
        self.stdout: Any = None
        if options.get("stdout") == subprocess.PIPE:
            is_text = any(map(options.get, ("text", "universal_newlines", "encoding")))
            self.stdout = io.StringIO(output) if is_text else io.BytesIO(output.encode())

    def communicate(self, *_: Any, **__: Any) -> tuple[Any, None]:
        return self.stdout and self.stdout.read(), None

    def wait(self, timeout: float | None = None) -> int:
        return 0

    poll = wait

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass


def install() -> None:
    real_system = os.system

    def new(kind: type, args: Any = None, *_: Any, **options: Any) -> Any:
        output = None if args is None else output_of(args)
        return object.__new__(kind) if output is None else _Finished(args, output, options)

    def system(command: Any) -> int:
        return real_system(command) if output_of(command) is None else subprocess.call(command)

    subprocess.Popen.__new__ = staticmethod(new)  # type: ignore[method-assign,assignment]
    os.system = system
    os.get_terminal_size = lambda *_: os.terminal_size((COLUMNS, LINES))
    os.environ["TERM"] = "dumb"
