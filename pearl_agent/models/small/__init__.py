"""The small models that look at every frame and listen to every sound, with no torch on a CPU."""

import os

# ONNX Runtime reports its use to Microsoft, unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
