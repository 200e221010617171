"""Finding flames in photos and confirming fires in video."""
