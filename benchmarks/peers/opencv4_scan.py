"""OpenCV 4's `detectMultiScale` on one thread: IMAGE WINDOW_WIDTH WINDOW_HEIGHT CELL STEP.

Its template rejects every window, so it is spared the cost of grouping any.
"""

import sys

import cv2
import numpy as np


def main() -> None:
    cv2.setNumThreads(1)
    grey, step = cv2.imread(sys.argv[1], cv2.IMREAD_GRAYSCALE), float(sys.argv[5])
    width, height, cell = map(int, sys.argv[2:5])
    stride = cell, cell
    hog = cv2.HOGDescriptor((width, height), (2 * cell, 2 * cell), stride, stride, 9)  # type: ignore[attr-defined]
    hog.setSVMDetector(np.append(np.zeros(hog.getDescriptorSize()), -1).astype(np.float32))
    for _ in sys.stdin:
        boxes, _ = hog.detectMultiScale(grey, winStride=stride, padding=(0, 0), scale=step)
        print(len(boxes), flush=True)


if __name__ == "__main__":
    main()
