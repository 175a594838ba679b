"""Language models that transformers runs on this machine."""
