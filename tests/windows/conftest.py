"""A Windows machine under Wine, with the Python that `make test-windows` installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PYTHON = Path(__file__).parents[2] / ".venv-windows/python.exe"
# Wine's WMI hangs Python's `platform`, and its C library lacks what NumPy needs. The rest would open
# windows, offer downloads or add to the user's menus.
_LIBRARIES = "wbemprox=d;ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe=d"
# Only a failing test waits this long.
_PATIENCE = 900


class Wine:
    """Its files are on drive C. From drive Z, which is all of Linux, programs would see /proc."""

    def __init__(self, prefix):
        self.drive = prefix / "drive_c"
        self._environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _LIBRARIES,
            "LC_ALL": "C.UTF-8",
        }

    def control(self, *command):
        """Without pipes, which the services that it starts would keep open."""
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.run(command, env=self._environment, timeout=_PATIENCE, **nowhere).returncode

    def run(self, program, *arguments, cwd, code=0):
        """All that it printed, which on Windows goes to a pipe in the legacy code page."""
        pipes = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "cp1252"}
        command = ["wine", self._named(program), *map(self._named, arguments)]
        done = subprocess.run(command, cwd=cwd, env=self._environment, timeout=_PATIENCE, **pipes)
        assert done.returncode == code, done.stdout
        return done.stdout

    def add_source_of_chance(self):
        """Libraries in Rust, such as nh3 and ruff, ask for one that Wine 8 has only under an older name."""
        library, exports = self.drive / "windows/system32/bcryptprimitives.dll", self.drive / "exports.def"
        if not library.exists():
            exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            subprocess.run(["ld", "-m", "i386pep", "--dll", "--entry=0", "-o", library, exports], check=True)

    def _named(self, word):
        if isinstance(word, Path) and word.is_relative_to(self.drive):
            return "\\".join(["C:", *word.relative_to(self.drive).parts])
        return str(word)


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    if not (shutil.which("wine") and shutil.which("ld") and PYTHON.exists()):
        pytest.fail("Install Debian's wine and binutils, then run `make test-windows`.")
    prefix = tmp_path_factory.mktemp("wine")
    machine = Wine(prefix)
    try:
        # It stays between commands, but not for long if this process is killed.
        machine.control("wineserver", "-p120")
        assert machine.control("wine", "wineboot", "--init") == 0
        machine.add_source_of_chance()
        yield machine
    finally:
        machine.control("wineserver", "--kill")
        machine.control("wineserver", "--wait")
        shutil.rmtree(prefix / "drive_c/windows", ignore_errors=True)  # It is most of a gigabyte.


@pytest.fixture(scope="session")
def install(wine):
    """Makes an environment with a wheel in it, and gives its Python. The libraries are shared."""

    def install(wheel, folder):
        wine.run(PYTHON, "-m", "venv", "--without-pip", "--system-site-packages", folder, cwd=wine.drive)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-compile"]
        subprocess.run([*pip, "--target", folder / "Lib/site-packages", wheel], check=True)
        return folder / "Scripts/python.exe"

    return install
