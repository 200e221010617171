import pytest

from kernelgate.cli.watch.fire import Sight
from kernelgate.fire import FireFrame

BLIND, CLEAR = FireFrame("m", 1, "cannot_assess", (), (), "covered"), FireFrame("m", 1, "clear", (), (), "")


def told(is_blind, times):
    sight = Sight()
    return [(event.kind, round(t)) for t in times for event in sight.events(BLIND if is_blind(t) else CLEAR, t)]


@pytest.mark.parametrize("rate", [4, 25])
@pytest.mark.parametrize(
    ("is_blind", "expected"),
    [
        (lambda t: 10 < t <= 40, [("blind", 15), ("recovered", 45)]),
        (lambda t: t % 10 < 3, []),
        (lambda t: 0 < t % 5 <= 4, [("blind", 7)]),
    ],
    ids=["covered for a while", "passing hands", "mostly blind"],
)
def test_lasting_blindness_is_one_event_and_its_end_another(is_blind, expected, rate):
    assert told(is_blind, [n / rate for n in range(60 * rate)]) == expected


def test_one_frame_after_an_outage_changes_nothing():
    assert told(lambda t: t < 10, [*range(10), 500]) == [("blind", 5)]
