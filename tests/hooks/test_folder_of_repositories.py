"""A session that is started in the folder that holds several repositories."""

import shutil

import pytest

from mailbox_vault import Vault
from tests.hooks.support import Session, bodies
from tests.support import git, put, run_mailbox

ANSWER = "The cart total is rounded twice, once for each line and once at the end."


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "code"


def repository(folder, name):
    git("init", folder / name)
    put(folder / name / "cart.py", "TOTAL = 0\n")
    return Vault(folder / name / "ψ/memory/mailbox")


@pytest.fixture
def shop(folder):
    shop = repository(folder, "shop")
    shop.orders("all", "Never run seed.sh.")
    shop.finding = shop.write("scout", "Totals drift by cents", "cart.py rounds each line first.")
    shop.write("scout", "Vouchers expire at midnight UTC", "The voucher job ignores time zones.")
    return shop


@pytest.fixture(params=["with a vault", "without"])
def session(request, folder, shop, tmp_path):
    if request.param == "with a vault":
        (folder / "ψ/memory/mailbox").mkdir(parents=True)
    session = Session(folder, tmp_path / "transcripts")
    assert "seed.sh" not in session.start()
    yield session
    session.kill()


def test_a_repository_tells_of_its_files_and_takes_its_corrections_back(session, folder, shop):
    api = repository(folder, "api")
    api.write("scout", "The cart is cached for an hour", "See cart.py.")
    told = session.step("Read", file_path=str(folder / "shop/cart.py"))
    assert "Totals drift" in told and "Never run seed.sh." in told and "memory of shop/" in told
    assert "cached" not in told
    assert "time zones" in session.prompt("Why do vouchers expire at midnight UTC?")
    told = session.step("Read", file_path=str(folder / "api/cart.py"))
    assert "memory of api/" in told and "cached for an hour" in told and "seed.sh" not in told
    shop.retract(shop.finding.id, "It was the tax.")
    assert "was retracted: It was the tax." in session.step()
    assert session.step("Read", file_path=str(folder / "shop/README.md")) == ""


def test_answers_go_where_the_agents_writes_go(session, folder, shop, home):
    session.prompt("Find out why the cart total is wrong")
    session.fields["cwd"] = str(folder / "shop")
    assert "Never run seed.sh." in session.step(command="cd shop")
    run_mailbox("write", "lead", "Rounding is in two places", cwd=folder / "shop")
    session.fields["cwd"] = str(folder)
    session.step(command="cd ..")
    session.answer(ANSWER)
    assert sorted(bodies(shop, "lead")) == ["", ANSWER]
    assert not list(folder.glob("ψ/memory/mailbox/*/captured"))
    session.end()
    assert not list(folder.rglob("runs/*.json")) and not list(home.rglob("sessions/*"))


def test_a_vault_that_came_with_somebody_elses_code_tells_nothing(session, folder, shop):
    shutil.rmtree(folder / "shop/.git/mailbox-vault")
    assert session.step("Read", file_path=str(folder / "shop/cart.py")) == ""
