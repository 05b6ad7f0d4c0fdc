"""Means."""

import asyncio
import logging
import warnings
from pathlib import Path

LIMIT = 10


class Empty(ValueError):
    count = 0


def mean(numbers):
    if not numbers:
        raise Empty("no numbers")
    return sum(numbers) / len(numbers)


def average(numbers):
    warnings.warn("use mean", DeprecationWarning, stacklevel=2)
    return mean(numbers)


async def slow_mean(numbers):
    await asyncio.sleep(0)
    return mean(numbers)


def describe(numbers):
    logging.getLogger("ex").info("describing %d", len(numbers))
    return f"Mean: {mean(numbers)}"


def read(path):
    with open(path) as file:
        return [int(line) for line in file]


def save(path, numbers):
    with open(path, "w") as file:
        for number in numbers:
            file.write(f"{number}\n")


def is_saved(path):
    return Path(path).exists()


def ask():
    while True:
        try:
            return int(input("Number: "))
        except ValueError:
            print("Again.")
        except KeyboardInterrupt:
            return None


def remote_mean(server):
    try:
        return mean(server.fetch())
    except ConnectionError:
        return mean(server.fetch())
    finally:
        server.close()
