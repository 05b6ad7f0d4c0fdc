from autograder import item


def some_player(patjack, name):
    """A node only holds its player, so an unfinished Player class need not cost marks here."""
    try:
        return patjack.Player(name)
    except Exception:

        class Player:
            pass

        player = Player()
        player.name = name
        return player


@item("PlayerNode", weight=2)
def test_keeps_player(patjack, inside):
    """Each node keeps, in P, the very player that it was given."""
    ann, bob = (inside(some_player)(patjack, name) for name in ("Ann", "Bob"))
    first, second = patjack.PlayerNode(ann, None), patjack.PlayerNode(bob, None)
    assert first.P is ann, "P is not the player that the node was given."
    assert second.P is bob, "P is not the player that the node was given."


@item("PlayerNode", weight=2)
def test_keeps_next(patjack, inside):
    """A node keeps, in Next, the very node that it was given."""
    ann, bob = (inside(some_player)(patjack, name) for name in ("Ann", "Bob"))
    last = patjack.PlayerNode(bob, None)
    first = patjack.PlayerNode(ann, last)
    assert first.Next is last, "Next is not the node that was given as the second argument."


@item("PlayerNode")
def test_nodes_make_a_ring(patjack, inside):
    """Next can be assigned later, so that nodes can be closed into a ring."""
    ann, bob = (inside(some_player)(patjack, name) for name in ("Ann", "Bob"))
    last = patjack.PlayerNode(bob, None)
    first = patjack.PlayerNode(ann, last)
    last.Next = first
    assert first.Next is last, "Next is not the node that was given as the second argument."
    assert last.Next is first, "Assigning to Next did not link the nodes."
    assert first.P is ann and last.P is bob, "P is not the player that the node was given."
