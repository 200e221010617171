"""Moving objects in a stream of frames: their regions, their tracks and the lines that they cross."""
