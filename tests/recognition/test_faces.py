"""The face model, on the one face that scikit-image ships."""

import logging

import numpy as np
import pytest
from skimage import data

from pearl_agent.errors import InputError
from pearl_agent.models.loading import load_faces
from pearl_agent.models.small import faces
from pearl_agent.perception.faces import close_ups, face_in, face_likeness
from pearl_agent.types import Box

WHOLE = Box(0, 0, 1, 1)
needs_dlib = pytest.mark.skipif(not faces.is_installed(), reason="needs `make faces`")


@needs_dlib
def test_a_face_is_known_mirrored_small_and_grey_and_a_cat_has_none():
    reader, photo = load_faces(None), data.astronaut()
    grey = np.repeat(photo.mean(axis=2, keepdims=True), 3, axis=2).astype(np.uint8)
    first, *others = (face_in(reader, it, WHOLE) for it in (photo, photo[:, ::-1], grey[::2, ::2]))
    assert face_likeness([first], others).min() > 0
    assert face_in(reader, data.chelsea(), WHOLE) is None
    assert face_in(reader, np.hstack([photo[:, 100:350]] * 2), WHOLE) is None


@needs_dlib
def test_a_head_that_fills_the_picture_is_found():
    reader, photo = load_faces(None), data.astronaut()
    ((box, face),) = close_ups(reader, photo[60:180, 170:280])
    assert box.area > 0.8
    assert face_likeness([face], [face_in(reader, photo, WHOLE)]).min() > 0
    assert close_ups(reader, data.coffee()) == []


def test_without_a_face_model_it_says_so_unless_faces_are_off(monkeypatch, caplog):
    monkeypatch.setattr(faces, "is_installed", lambda: False)
    caplog.set_level(logging.INFO)
    assert (load_faces("OFF"), caplog.text) == (None, "")
    assert load_faces(None) is None
    assert "No face model is installed" in caplog.text


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(InputError, match="no shape_predictor_5"):
        load_faces(str(tmp_path))
