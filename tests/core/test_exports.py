import pytest

import mailbox_vault


@pytest.mark.parametrize("name", mailbox_vault.__all__)
def test_each_public_name_can_be_imported(name):
    assert getattr(mailbox_vault, name).__name__ == name
