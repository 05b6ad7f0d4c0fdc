"""Telling syntax that a newer Python accepts from a mistake. Ruff's parser knows every version."""

import functools
import json
import subprocess
import sys

VERSION = "{}.{}".format(*sys.version_info)


@functools.lru_cache(maxsize=8)
def newer_syntax(text: str) -> dict[int, str]:
    """By line, what this Python refuses although a later one does not."""
    command = [sys.executable, "-P", "-m", "ruff", "check", "--isolated", "--no-cache", "--select=E902"]
    command += [f"--target-version=py{VERSION.replace('.', '')}", "--output-format=json", "-"]
    found = json.loads(
        subprocess.run(command, input=text.encode(), capture_output=True, timeout=60).stdout or b"[]"
    )
    return {each["location"]["row"]: each["message"] for each in found if "added in" in each["message"]}
