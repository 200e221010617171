"""Support-vector machines as plain arrays. Only `fitting` needs scikit-learn."""
