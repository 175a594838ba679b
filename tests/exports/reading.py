"""What the saved files hold."""

import base64
import csv
import io
import re
from itertools import groupby

import av
import numpy as np
import PIL.Image

from tests.fakes import COLOURS


def cast_of(image):
    """The colours of the figures in a picture."""
    image = image[::3, ::3]
    near = {name: np.abs(image.astype(int) - rgb).max(axis=2) < 35 for name, rgb in COLOURS.items()}
    return "+".join(name for name, mask in near.items() if mask.mean() > 0.01)


def scenes_of(video):
    """Each cast in turn, with its seconds."""
    with av.open(video) as container:
        rate = container.streams.video[0].average_rate
        casts = [cast_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
    return [(cast, round(float(len([*run]) / rate), 1)) for cast, run in groupby(casts)]


def picture_of(file):
    return np.asarray(PIL.Image.open(file).convert("RGB"))


def figures_of(page):
    """The name on each visit of a report, and who is in its picture."""
    found = re.findall(r'<figure>\s*<img src="data:image/jpeg;base64,([^"]+)" alt="([^"]*)"', page)
    return [(name, cast_of(picture_of(io.BytesIO(base64.b64decode(it))))) for it, name in found]


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def visits_of(rows):
    """Without the strangers' numbers."""
    return [
        (re.sub(r"(?<=^Stranger) \d+", "", row["name"]), row["stream"], *map(float, times))
        for row in rows
        for times in [(row["start"], row["end"])]
    ]
