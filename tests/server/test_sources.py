import pytest

from kernelgate.video.decoding import redacted


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("08:00 at gate@north.mp4", "08:00 at gate@north.mp4"),
        ("rtsp://camera:554/live", "rtsp://camera:554"),
        ("rtsp://admin:secret@camera/live", "rtsp://camera"),
        ("rtsp://admin:se@cret@camera", "rtsp://camera"),
        ("rtsp://camera/user=admin_password=secret_channel=1", "rtsp://camera"),
        ("rtsp://camera?password=secret", "rtsp://camera"),
        ("rtsp://camera/live?password=se@cret", "rtsp://..."),
        ("rtsp://admin:se/cret@camera/live", "rtsp://..."),
        ("rtsp://admin:se#cret@camera/live", "rtsp://..."),
    ],
)
def test_no_part_of_a_password_is_shown(source, shown):
    assert redacted(source) == shown
