"""Made-up programs, and the disguises that a copier puts on one. The tests use them too."""

import ast
import random
import re

VALUES = [
    "{a}",
    "len({a})",
    "{a}[{b}]",
    "max({a}, {b})",
    "{a}.count({b})",
    "[{b}]",
    "abs({a})",
    "-{b}",
    "1",
    "2",
]
STATEMENTS = [
    "{c} = {x} {op} {y}",
    "{c} += {x}",
    "{c}.append({x})",
    "if {x} < {y}:\n    {c} = {x}",
    "for {c} in range({x}):\n    {a} = {y} {op} {c}",
    "while {x} != {y}:\n    {c} -= 1",
]


def statements(seed, count):
    """A program with no functions, which that of no other seed resembles."""
    pick = random.Random(seed).choice

    def filled(template, **more):
        return template.format(**{key: pick(["total", "items", "at", "best"]) for key in "abc"}, **more)

    return "".join(
        filled(pick(STATEMENTS), x=filled(pick(VALUES)), y=filled(pick(VALUES)), op=pick("+-*%")) + "\n"
        for _ in range(count)
    )


def program(seed, functions=4, size=6):
    bodies = (re.sub("(?m)^(?=.)", "    ", statements(f"{seed} {n}", size)) for n in range(functions))
    return "\n\n".join(
        f"def step{n}(items, at):\n    # Step {n}.\n{body}    return total\n" for n, body in enumerate(bodies)
    )


def usual(size, functions, ways, lines):
    """A class in which each function has only a few solutions."""
    pick = random.Random(0).randrange
    solutions = [[program((n, way), 1, lines) for way in range(ways)] for n in range(functions)]
    texts = dict.fromkeys("".join(each[pick(ways)] for each in solutions) for _ in range(size))
    return {f"s{n:03}": text for n, text in enumerate(texts)}


def disguised(source, seed):
    """With new names for its variables, its functions in another order, other comments and a new layout."""
    chance, tree = random.Random(seed), ast.parse(source)
    nodes = list(ast.walk(tree))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self"}
    names = {
        name: f"{chance.choice('pqrs')}{chance.randrange(999)}_{n}" for n, name in enumerate(sorted(own))
    }
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            if ast.get_docstring(node) is not None:
                node.body[0] = ast.Expr(ast.Constant("My own work."))
            places = [at for at, each in enumerate(node.body) if isinstance(each, ast.FunctionDef)]
            for at, each in zip(
                places, chance.sample([node.body[at] for at in places], len(places)), strict=True
            ):
                node.body[at] = each
    return (
        re.sub(r"(?m)^( *)(?=def |for |return )", r"\1# Now for the next step.\n\1", ast.unparse(tree)) + "\n"
    )


def essay(seed, words=120):
    """Sentences of made-up words, of which some are common and most are rare."""
    rng = random.Random(seed)
    drawn = [f"w{int(rng.paretovariate(0.3)) % 5000}" for _ in range(words)]
    return " ".join(" ".join(drawn[start : start + 12]) + "." for start in range(0, words, 12))


def reworded(text, share, seed):
    """With about this share of its words replaced, dropped or added to, and two sentences swapped."""
    if not share:
        return text
    rng, sentences = random.Random(seed), text.split(". ")
    first, second = (rng.randrange(len(sentences)) for _ in range(2))
    sentences[first], sentences[second] = sentences[second], sentences[first]
    words, changed = ". ".join(sentences).split(), []
    for word in words:
        other = rng.choice(words)
        changed += rng.choice([[other], [], [word, other]]) if rng.random() < share else [word]
    return " ".join(changed)
