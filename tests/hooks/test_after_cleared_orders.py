"""Cleared orders are in none of a session's later blocks."""


def test_a_session_is_not_given_cleared_orders_again(session, vault):
    vault.orders("all", "Use npm.")
    assert "Use npm." in session.start("compact")
    vault.clear_orders("all")
    resumed = session.start("resume")
    assert "no longer hold" in resumed and "npm" not in resumed + session.start("compact")
    vault.revert_orders("all")
    assert "Use npm." in session.start("resume")
    vault.orders("all", "Use yarn.")
    assert "replace those that you were given:\nUse yarn." in session.start("resume")
