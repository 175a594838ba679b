"""The last step of a turn: from what the tools found to the answer."""
