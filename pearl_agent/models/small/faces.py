"""dlib's face models: a HOG detector, five landmarks, and a ResNet that describes the face."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from pearl_agent.errors import InputError
from pearl_agent.models.apart import Apart
from pearl_agent.models.converted import kept
from pearl_agent.models.interface import FoundFace
from pearl_agent.types import Box, Image

NAME = "dlib"
_LANDMARKS = "shape_predictor_5_face_landmarks.dat"
_NETWORK = "dlib_face_recognition_resnet_model_v1.dat"
_WEIGHTS_PACKAGE = "face_recognition_models"
_HOW_TO_INSTALL = "Run `make faces`, or see docs/models.md."
_SAME_PERSON = 0.5
"""The distance within which two faces match. dlib's own 0.6 is for pairs, not for a crowd."""


class DlibFaces:
    """A `FaceReader`. May be called from several threads.

    dlib holds Python's lock for tenths of a second at each face, which would stop every picture
    and request. So it runs in a process of its own.
    """

    smallest = 80

    def __init__(self, name: str) -> None:
        """`name` is `NAME`, or a folder with the two files of weights."""
        folder = _packaged() if name == NAME else Path(name).expanduser()
        if folder is None:
            raise InputError(f"dlib's face models are not installed. {_HOW_TO_INSTALL}")
        if missing := [file for file in (_LANDMARKS, _NETWORK) if not (folder / file).is_file()]:
            raise InputError(
                f"There is no {missing[0]} in {folder}. Give --face-model {NAME}, off, or a "
                "folder with dlib's weights."
            )
        self._apart = Apart().load(partial(_Dlib, folder))

    def find(self, image: Image) -> list[FoundFace]:
        found: list[FoundFace] = self._apart.find(image)
        return found


class _Dlib:
    info = None

    def __init__(self, folder: Path) -> None:
        before = [pool.filepath for pool in ThreadpoolController().lib_controllers]
        try:
            import dlib

            self._detector = _finder(dlib, folder)
            self._landmarks = dlib.shape_predictor(str(folder / _LANDMARKS))
            self._network = dlib.face_recognition_model_v1(str(folder / _NETWORK))
        except (ImportError, RuntimeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"The face model cannot load: {cause}. {_HOW_TO_INSTALL}") from None
        # Beside other models' threads, those of its own BLAS make it twenty times slower.
        for pool in ThreadpoolController().lib_controllers:
            if pool.filepath not in before:
                pool.set_num_threads(1)

    def find(self, image: Image) -> list[FoundFace]:
        image, (height, width) = np.ascontiguousarray(image), image.shape[:2]
        places, scores, _ = self._detector.run(image)
        return [
            FoundFace(
                Box(
                    place.left() / width,
                    place.top() / height,
                    place.right() / width,
                    place.bottom() / height,
                ),
                min(1.0, score),
                np.array(
                    self._network.compute_face_descriptor(image, self._landmarks(image, place)),
                    np.float32,
                )
                / _SAME_PERSON,
            )
            for place, score in zip(places, scores, strict=True)
        ]


def _finder(dlib: Any, folder: Path) -> Any:
    """Unpacking the built-in one takes a third of a second, so it is kept."""

    def unpack(place: Path) -> None:
        dlib.get_frontal_face_detector().save(str(place / "finder.svm"))

    try:
        place = kept(folder, f"faces/{dlib.__version__}", unpack)
        return dlib.fhog_object_detector(str(place / "finder.svm"))
    except (OSError, RuntimeError):
        return dlib.get_frontal_face_detector()


def is_installed() -> bool:
    return bool(find_spec("dlib") and _packaged())


def _packaged() -> Path | None:
    # The package is not imported: it needs pkg_resources, which setuptools has dropped.
    spec = find_spec(_WEIGHTS_PACKAGE)
    return Path(spec.origin).with_name("models") if spec and spec.origin else None
