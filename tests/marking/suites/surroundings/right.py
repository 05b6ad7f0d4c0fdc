import datetime
import logging
import mimetypes
import os
import random
import sqlite3
import subprocess
import sys
import time
import warnings
from pathlib import Path


class Careful(UserWarning):
    pass


def shout_file(source, target):
    with open(target, "w") as out:
        out.write(Path(source).read_text().upper())


def greet(name):
    logging.getLogger(__name__).debug("%s came", name)
    print("Hello", name)
    print("greeted", file=sys.stderr)


def double(n):
    if n < 0:
        warnings.warn("negative", Careful, stacklevel=2)
    return 2 * n


def rolls(times):
    return [random.randint(1, 6) for _ in range(times)]


def noise():
    import numpy

    return numpy.random.rand()


def total():
    return int(input("First: ")) + sum(map(int, sys.stdin))


def main():
    sys.exit(double(int(sys.argv[1])))


def stopwatch():
    start = time.time()
    return time.time() - start


def year():
    return datetime.date.today().year


def colour():
    return os.environ.get("COLOUR", "none")


def version():
    return subprocess.check_output(["tool", "--version"]).decode().strip()


def libraries(path):
    with sqlite3.connect(path) as database:
        database.execute("create table t (n)")
        database.execute("insert into t values (3)")
    [(n,)] = sqlite3.connect(path).execute("select n from t")
    return n, mimetypes.guess_type("a.html")[0], Path.home().is_dir()
