import pickle

import numpy as np
import pytest

from kernelgate_core.camera.detection import Detection
from kernelgate_core.camera.fitting import classify, detect
from kernelgate_core.camera.video.observer import CameraObserver
from kernelgate_core.camera.video.traffic import Line, Traffic
from kernelgate_core.imaging.boxes import Box
from kernelgate_core.run import Options, Run
from tests.core.camera.road import empty_road, filmed, patch, shows_only, watch, with_car
from tests.core.files import png

ROAD = empty_road()
PAINTS = {"red": (200, 40, 40), "blue": (40, 40, 200)}
TWO_CARS = with_car(with_car(ROAD, 30), 160, paint=PAINTS["blue"])
LEFT_HALF = np.array([[0, 0], [120, 0], [120, 160], [0, 160]], np.float32)


def crops(name, frame, places, margin):
    width, height = 40 + 2 * margin, 24 + 2 * margin
    cuts = [frame[patch(x - margin, y - margin, width, height)] for x, y in places]
    return {f"{name}/{index}.png": png(filmed(cut, seed=index)) for index, cut in enumerate(cuts)}


def conclusions(model, seen):
    return model.conclude(seen.regions, model.classifier.score(seen.regions.descriptors))


def test_without_a_model_regions_have_no_descriptors():
    assert watch([ROAD] * 5 + [TWO_CARS])[-1].regions.descriptors.shape == (2, 0)


def test_a_crop_model_labels_what_moves_on_every_third_frame():
    data = {}
    for name, paint in PAINTS.items():
        data |= crops(name, with_car(ROAD, 100, paint=paint), [(99 + i % 3, 55 + i // 4) for i in range(12)], 1)
    model = classify.train(data, Run(Options(budget_seconds=1))).model
    observer = CameraObserver(model, [])
    seen = [observer.observe(filmed(frame), index / 10) for index, frame in enumerate([ROAD] * 5 + [TWO_CARS] * 2)]
    assert conclusions(model, seen[0]) == []
    assert [one.label for one in conclusions(model, seen[5])] == ["", ""]
    assert [one.label for one in sorted(conclusions(model, seen[-1]), key=lambda one: one.box.x)] == ["red", "blue"]


def test_a_detector_finds_standing_cars_outside_the_zones():
    data = crops("car", with_car(ROAD, 100), [(99 + i % 3, 55 + i // 7) for i in range(20)], 4)
    data |= crops("background", ROAD, np.random.default_rng(0).integers(4, (190, 130), (40, 2)), 4)
    model = detect.train(data, Run(Options(budget_seconds=1))).model
    observer, frame = CameraObserver(model, [LEFT_HALF]), filmed(with_car(with_car(ROAD, 30), 160))
    seen = observer.observe(frame, 0)
    assert (seen.status, seen.moving) == ("analysed", None)
    assert [one.box.x + one.box.width / 2 for one in conclusions(model, seen)] == [pytest.approx(180, abs=6)]
    assert observer.observe(frame[:120], 0.1).status == "reset"


def test_nothing_moves_in_a_zone():
    seen = watch([ROAD] * 5 + [TWO_CARS], zones=[LEFT_HALF])[-1]
    assert shows_only(seen, (160, 56, 40, 24))
    assert not seen.moving[:, :120].any()


def test_a_zone_may_cover_the_whole_frame():
    assert all(shows_only(seen) for seen in watch([ROAD, ROAD, TWO_CARS], zones=[LEFT_HALF * 2]))


def test_a_change_of_frame_size_is_a_reset():
    seen = watch([ROAD, ROAD, ROAD[:100], ROAD[:100]])
    assert [one.status for one in seen] == ["analysed", "analysed", "reset", "analysed"]
    assert seen[2].moving.shape == (100, 240)


def test_streams_share_no_state():
    frames = [filmed(frame) for frame in [ROAD] * 5 + [TWO_CARS]]
    alone, beside, other = (CameraObserver(None, []) for _ in range(3))
    expected = [alone.observe(frame, index / 10).moving for index, frame in enumerate(frames)]
    for index, frame in enumerate(frames):
        other.observe(255 - frame, index)
        assert np.array_equal(beside.observe(frame, index / 10).moving, expected[index])


@pytest.mark.parametrize("step", [0.04, 0])
def test_a_streams_state_does_not_grow(step):
    observer, traffic, sizes = CameraObserver(None, []), Traffic([Line("gate", 32, 0, 32, 32)]), []
    for index in range(1500):
        rgb = np.full((32, 64, 3), 100, np.uint8)
        rgb[patch(index % 25 * 4, 12, 12, 8)] = 220
        boxes = observer.observe(rgb, index * step).regions.boxes
        traffic.update([Detection(Box(*box), "", 1) for box in boxes.tolist()], index * step)
        sizes.append(len(pickle.dumps((observer, traffic))))
    assert traffic.next_track > 5
    assert max(sizes[750:]) < max(sizes[:750]) + 1000
