from itertools import chain

import numpy as np
import pytest

from kernelgate_core.errors import InputError
from kernelgate_core.fire import obstacles
from kernelgate_core.fire.alarm import OUT_AFTER_SECONDS, Alarm
from tests.core.fire.scenes import events, room, video, watch, with_flame, with_lamp

ROOM = room(60)


def flame(t, x=90, y=60, size=60, behind=ROOM):
    return with_flame(behind, np.random.default_rng([round(t * 1000), x]), x, y, size)


def states(situations):
    """Without repeats."""
    names = [situation.state for situation in situations]
    return [name for name, before in zip(names, [None, *names], strict=False) if name != before]


@pytest.mark.parametrize("rate", [5, 10, 25, 60])
def test_one_fire_is_one_event_in_seconds_at_any_frame_rate(model, rate):
    situations = watch(model, video(lambda t: flame(t) if t >= 101 else ROOM, 5, rate, start=100))
    [event] = events(situations)
    assert states(situations) == ["clear", "suspected", "confirmed"]
    assert 101 <= event.first_seen_seconds < event.confirmed_seconds <= 104
    assert event.box == pytest.approx((90, 60, 60, 60), abs=20)
    assert situations[-1].regions[0].features["flicker"] > 0.2


STILL_FLAME = flame(0)
HARMLESS = {
    "a steady lamp": lambda t: with_lamp(ROOM),
    "a passing light": lambda t: with_lamp(ROOM, 50 * t),
    "a swinging light": lambda t: with_lamp(ROOM, 120 + 15 * np.sin(9 * t)),
    "a blinking light": lambda t: with_lamp(ROOM) if t % 0.4 < 0.2 else ROOM,
    "a faulty light": lambda t: with_lamp(ROOM, colour=(255, round(t * 7919) % 160 + 60, 30)),
    "a picture of a flame": lambda t: STILL_FLAME,
    "that picture, shaken": lambda t: np.roll(STILL_FLAME, (round(t * 70) % 4, round(t * 130) % 5), (0, 1)),
    "a sign that loops three flames": lambda t: flame(round(t * 10) % 3),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_lights_that_are_steady_moving_or_repeating_stay_quiet(model, name):
    assert not events(watch(model, video(HARMLESS[name], 5)))


def test_blips_in_different_places_do_not_add_up(model):
    situations = watch(model, video(lambda t: flame(t, 10 + 55 * (int(t) % 4), 10 + 100 * (int(t) % 2), 50), 8))
    assert "suspected" in states(situations)
    assert not events(situations)


def test_blips_at_different_times_do_not_add_up(model):
    situations = watch(model, video(lambda t: flame(t) if t % 3 < 1 else ROOM, 10))
    assert "suspected" in states(situations)
    assert not events(situations)


def test_a_fire_that_is_hidden_for_a_while_and_spreads_is_still_one_event(model):
    situations = watch(model, video(lambda t: ROOM if 3 < t < 6 else flame(t, 20 + 8 * int(t)), 10))
    assert len(events(situations)) == 1
    assert states(situations)[-2:] == ["suspected", "confirmed"]


def test_a_second_fire_elsewhere_is_a_second_event(model):
    def picture(t):
        first = flame(t, 5, 5, 40)
        return flame(t, 190, 130, 40, first) if t > 3 else first

    assert [(event.id, event.box.x > 100) for event in events(watch(model, video(picture, 6)))] == [
        (0, False),
        (1, True),
    ]


def test_a_fire_that_went_out_clears_and_the_next_is_new(model):
    pause = OUT_AFTER_SECONDS + 3
    frames = chain(video(flame, 3), video(lambda t: ROOM, pause, 1, start=3), video(flame, 3, start=3 + pause))
    situations = watch(model, frames)
    assert states(situations) == ["clear", "suspected", "confirmed"] * 2
    assert [event.id for event in events(situations)] == [0, 1]


def test_an_outage_does_not_repeat_the_alarm(model):
    assert len(events(watch(model, chain(video(flame, 3), video(flame, 3, start=500))))) == 1


def test_a_reconnect_does_not_repeat_the_alarm(model):
    first = Alarm(first_event=7)
    assert [event.id for event in events(watch(model, video(flame, 3), alarm=first))] == [7]
    second = Alarm(burning=first.burning, first_event=first.next_event)
    situations = watch(model, video(flame, 3, start=900), alarm=second)
    assert (states(situations), events(situations), second.next_event) == (["confirmed"], [], 8)


def test_an_ignored_zone_hides_only_what_is_in_it(model):
    zone = np.array([(80, 50), (160, 50), (160, 130), (80, 130)], np.float32)
    assert states(watch(model, video(flame, 3), [zone])) == ["clear"]
    assert events(watch(model, video(lambda t: flame(t, 10), 3), [zone]))


def test_more_sensitivity_confirms_sooner(model):
    times = [events(watch(model, video(flame, 4), sensitivity=s))[0].confirmed_seconds for s in (0, 0.5, 1)]
    assert times[0] > times[1] > times[2]
    with pytest.raises(InputError, match="from 0 to 1"):
        Alarm(1.5)


def test_a_camera_that_repeats_frames_still_confirms(model):
    assert events(watch(model, video(lambda t: flame(int(t * 5)), 4, 15)))


def test_a_change_of_frame_size_starts_afresh(model):
    wider = room(61, 320, 180)
    assert events(watch(model, chain(video(lambda t: ROOM, 1), video(lambda t: flame(t, behind=wider), 3, start=1))))


BLIND = {
    "covered": (video(lambda t: ROOM * 0, 1), obstacles.COVERED),
    "infrared": (video(lambda t: ROOM[..., [2, 2, 2]], 1), obstacles.MONOCHROME),
    "frozen": (video(lambda t: ROOM, 6, 5, noise=0), obstacles.FROZEN),
    "too slow": (video(flame, 40, 0.1), obstacles.UNTIMED),
    "no clock": (((ROOM, 0.0) for _ in range(120)), obstacles.UNTIMED),
}


@pytest.mark.parametrize("name", BLIND)
def test_a_blind_camera_says_so_and_recovers(model, name):
    frames, reason = BLIND[name]
    *_, last, _, recovered = watch(model, chain(frames, video(lambda t: ROOM, 1, 2, start=50)))
    assert (last.state, last.reason) == ("cannot_assess", reason)
    assert (recovered.state, recovered.reason) == ("clear", "")


def test_a_quiet_room_is_not_a_frozen_camera(model):
    assert states(watch(model, video(lambda t: ROOM, 12, 2))) == ["clear"]


def test_a_flame_in_a_dark_room_is_confirmed(model):
    situations = watch(model, video(lambda t: flame(t, size=32, behind=ROOM * 0) if t > 1 else ROOM * 0, 5))
    assert (situations[0].state, situations[-1].state) == ("cannot_assess", "confirmed")


def test_a_camera_lost_during_a_fire_says_so(model):
    situations = watch(model, video(lambda t: flame(t) if t < 3 else ROOM * 0, 8))
    assert states(situations)[-2:] == ["confirmed", "cannot_assess"]
