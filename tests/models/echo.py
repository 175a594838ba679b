"""A model for another process to load."""

import logging
import os

from pearl_agent.errors import InputError
from pearl_agent.models.interface import ModelInfo, Piece


class Echo:
    def __init__(self, name):
        print("A library's chatter")
        logging.getLogger("pearl_agent.models.hub").warning("Downloading 100%s", "%")
        if not name:
            raise InputError("No model is named.")
        self.info, self._stopped = ModelInfo(name, str(os.getpid()), "cpu"), 0

    def generate(self, messages, *, max_tokens, final=False):
        try:
            for word in messages[0].parts[:max_tokens]:
                piece = Piece(word)
                piece.log_probability = -1.5
                yield piece
        finally:
            self._stopped += 1

    def score(self, messages, replies):
        if "die" in replies:
            os._exit(1)
        return [self._stopped]
