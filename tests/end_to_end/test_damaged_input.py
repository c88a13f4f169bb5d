import grpc
import mangled
import pytest

ROUNDS = 10


@pytest.fixture(scope="module")
def style(client, hand):
    return client.read_references(hand)


@pytest.mark.parametrize("kind", mangled.calls(None, None, 0))
def test_it_is_read_or_refused_in_words(client, style, kind):
    statuses = set()
    for seed in range(ROUNDS):
        try:
            mangled.calls(client, style, seed)[kind]()
        except grpc.RpcError as error:
            statuses.add(error.code().name)
    assert statuses <= {"INVALID_ARGUMENT", "FAILED_PRECONDITION"}
