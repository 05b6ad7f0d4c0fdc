SEEN = set()


def fresh(numbers):
    new = set(numbers) - SEEN
    SEEN.update(new)
    return new
