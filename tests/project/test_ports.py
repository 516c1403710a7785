"""The tests run side by side, so two of their servers must never be given one port."""

from tests.support.server import reserve_port


def test_a_port_is_given_once_although_no_server_listens_on_it_yet():
    class Owner:
        pass

    # Ports that were only found to be free would repeat in 3 of 4 rounds of this size on Linux.
    for _ in range(10):
        owners = [Owner() for _ in range(200)]
        assert len({reserve_port(owner) for owner in owners}) == len(owners)
