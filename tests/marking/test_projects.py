"""Parts of several modules, or of a package."""

import pytest

from autograder.authoring.stubs import stubs
from autograder.authoring.verify import verify
from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from tests.conftest import COURSE
from tests.examples import example, item_of, scores, solved, write

FULL = {"to_grams": 4, "total_grams": 6}


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    with example(tmp_path_factory.mktemp("recipes"), "project") as made:
        yield made


def test_the_modules_may_lie_in_a_folder(recipes):
    assert scores(recipes.mark({f"week 2/{name}": text for name, text in recipes.right.items()})) == FULL


@pytest.mark.parametrize(("old", "new"), [("amount *", "amount +"), ("unit):", "unit)")])
@pytest.mark.parametrize("importing", ["import units", "from units import to_grams\nunits = None"])
def test_a_mistake_in_one_module_costs_nothing_in_another(recipes, old, new, importing):
    files = recipes.changed(old, new, "units.py")
    files["lab.py"] = files["lab.py"].replace("import units", importing)
    files["lab.py"] = files["lab.py"].replace("units.to", "to" if "from" in importing else "units.to")
    result = recipes.mark(files)
    assert scores(result) == FULL | {"to_grams": 0}
    assert item_of(result, "total_grams").given == ("to_grams",)


@pytest.mark.parametrize(("kept", "lost"), [("lab.py", "to_grams"), ("units.py", "total_grams")])
def test_a_module_that_is_missing_costs_its_items_and_is_flagged(recipes, kept, lost):
    result = recipes.mark({kept: recipes.right[kept]})
    assert scores(result) == FULL | {lost: 0}
    assert [note.review for note in result.notes] == [True]


PACKAGE = {
    "coursework/course.toml": COURSE,
    "coursework/ex/rubric.toml": """
        title = "Shop"
        total = 6
        item = [
            { id = "price", marks = 1, functions = ["ex.prices:price(name)"] },
            { id = "Cart", marks = 2, functions = ["ex.cart:Cart"] },
            { id = "till", marks = 3, functions = ["ex.__main__:main()"] },
        ]
    """,
    "solutions/ex/ex/__init__.py": "from .cart import Cart\n",
    "solutions/ex/ex/prices.py": """
        def price(name):
            # BEGIN SOLUTION
            return 10 * len(name)
            # END SOLUTION
    """,
    "solutions/ex/ex/cart.py": """
        from .prices import price

        class Cart:
            def total(self, names):
                # BEGIN SOLUTION
                return sum(map(price, names))
                # END SOLUTION
    """,
    "solutions/ex/ex/__main__.py": """
        import sys
        from ex import Cart

        def main():
            # BEGIN SOLUTION
            print(Cart().total(sys.argv[1:]))
            # END SOLUTION

        if __name__ == "__main__":
            main()
    """,
}
TESTS = """
    from ex import Cart
    from ex.prices import price

    from autograder import item

    @item("price")
    def test_price():
        assert price("{0}") == {1}

    @item("Cart")
    def test_cart():
        assert Cart().total(["{0}", "{0}"]) == 2 * {1}

    @item("till")
    def test_till(script):
        assert script("{0}").stdout == "{1}\\n"
"""


@pytest.fixture
def shop(tmp_path):
    tests = {"coursework/ex/public/test_it.py": TESTS.format("fig", 30)}
    write(tmp_path, PACKAGE | tests | {"solutions/ex/hidden/test_it.py": TESTS.format("plum", 40)})
    stubs(course=tmp_path)
    return load_course(tmp_path)


def test_follow_through_crosses_a_packages_modules_and_its_program(shop):
    files = solved(shop.part("ex"))
    wrong = files | {"ex/prices.py": files["ex/prices.py"].replace(b"10 *", b"10 +")}
    with Marker(shop, "ex") as marker:
        assert marker.mark(Submission(files=files)).total == 6
        assert scores(marker.mark(Submission(files=wrong))) == {"price": 0, "Cart": 2, "till": 3}


@pytest.mark.exhaustive
def test_a_package_verifies(shop):
    assert verify(course=shop.root, jobs=1)[0].findings == []
