"""Data sets, networks and training runs. Run from a clone, with the extra ``train``."""

import os

# Read when TensorFlow is first imported: oneDNN is much the faster CPU back end here.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
