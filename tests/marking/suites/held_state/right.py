WORDS = []


def double(n):
    return 2 * n


def remember(word):
    WORDS.append(word)
    return WORDS
