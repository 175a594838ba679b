"""The shape of a movement: what is left when place, size, speed and pauses are taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pearl_agent.perception.motion import POINTS, Motion
from pearl_agent.types import Box

Floats = NDArray[np.floating]

_PHASES = 16
_WARP = 4
"""Phases by which one performance may run ahead of another."""
_GRID = np.linspace(-1.75, 1.75, 7, dtype=np.float32)
"""Where motion is pooled, across and down, in mean distances from the movement's centre."""
_BLUR = 0.35
_HEADINGS = np.arange(4, dtype=np.float32) * np.pi / 2
_ANY_HEADING = 0.7
"""Flow loses the direction of a fast, blurred hand, so merely moving in a place counts too."""
_IDLE_SHARE = 0.02
"""A step with less than this share of a vigorous step's energy is fidgeting."""


@dataclass(frozen=True, eq=False)
class Swarm:
    """Moving points, as arrays of steps x points, in picture heights."""

    time: Floats
    aspect: Floats
    x: Floats
    y: Floats
    headings: Floats
    """How much each point goes right, down, left, up, and any way at all."""
    distance: Floats
    energy: Floats
    """Zero for a point that belongs to somebody else."""

    @classmethod
    def of(cls, motion: Motion) -> "Swarm":
        steps = motion.steps
        energy = steps["energy"]
        if len(steps) > 2:
            # A lone burst is a jump cut or a flash, since bodies take time to speed up.
            padded = np.pad(energy, 1, mode="reflect")
            energy = np.minimum(energy, np.maximum(padded[:-2], padded[2:]))
        angle = steps["heading"].astype(np.float32) * (np.pi / 128)
        headings = np.maximum(0, np.cos(angle[..., None] - _HEADINGS))
        return cls(
            steps["time"],
            steps["aspect"],
            steps["x"] * (steps["aspect"][:, None] / 256),
            steps["y"].astype(np.float32) / 256,
            np.pad(headings, [(0, 0), (0, 0), (0, 1)], constant_values=_ANY_HEADING),
            steps["distance"].astype(np.float32) / 1024,
            np.repeat(energy[:, None] / POINTS, POINTS, axis=1),
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, steps: slice | NDArray[np.bool_]) -> "Swarm":
        return Swarm(*(array[steps] for array in vars(self).values()))

    def only(self, points: NDArray[np.bool_]) -> "Swarm":
        return Swarm(**{**vars(self), "energy": self.energy * points})

    def active(self) -> "Swarm":
        """Without the idle steps."""
        energy = self.energy.sum(axis=1)
        return self[energy > _IDLE_SHARE * energy.max(initial=0)]

    def progress(self) -> Floats:
        """How much of the movement each step makes. The root lets small parts count."""
        return np.asarray(np.sqrt(self.energy.sum(axis=1)))

    def weights(self) -> Floats:
        """How much of the movement each point makes; they add up to one."""
        progress = self.progress()
        return np.asarray(self.energy / (np.maximum(progress, 1e-12)[:, None] * progress.sum()))

    def box(self) -> Box:
        """Where nearly all of the motion is."""
        (left, right), (top, bottom) = (
            np.quantile(axis, [0.02, 0.98], weights=self.energy, method="inverted_cdf").tolist()
            for axis in (self.x / self.aspect[:, None], self.y)
        )
        return Box(left, top, min(1.0, right + 1 / 256), min(1.0, bottom + 1 / 256))


@dataclass(frozen=True, eq=False)
class Shape:
    phases: Floats
    """For each equal part of the movement, a unit vector of what goes which way where."""
    travel: float
    """How far the moving parts go, in units of the movement's size."""

    @classmethod
    def of(cls, swarm: Swarm) -> "Shape":
        """The shape of a swarm that has no idle steps."""
        weight = swarm.weights()
        progress = weight.sum(axis=1)
        shares = weight / progress[:, None]
        x, y = swarm.x - np.vdot(weight, swarm.x), swarm.y - np.vdot(weight, swarm.y)
        size = max(float(np.vdot(weight, np.hypot(x, y))), 1e-3)

        across, down = (
            np.exp(-0.5 * ((axis[..., None] / size - _GRID) / _BLUR) ** 2) for axis in (x, y)
        )
        headed = (swarm.headings * shares[..., None])[..., None] * across[:, :, None]
        pooled = down.transpose(0, 2, 1) @ headed.reshape(*x.shape, -1)

        edges = np.linspace(0, 1, _PHASES + 1, dtype=np.float32)[:, None]
        ends = np.cumsum(progress)
        overlap = np.minimum(edges[1:], ends) - np.maximum(edges[:-1], ends - progress)
        phases = np.maximum(overlap, 0) @ pooled.reshape(len(swarm), -1)
        phases /= np.linalg.norm(phases, axis=1, keepdims=True) + 1e-12
        return cls(phases.astype(np.float32), float(np.vdot(shares, swarm.distance)) / size)


def likeness(seen: Sequence[Shape], known: Sequence[Shape]) -> Floats:
    """Seen x known: the mean cosine of their phases, aligned by dynamic time warping.

    It is lowered where they travel unequally: swaying can have the shape of a wave, not its reach.
    """
    ours, theirs = (np.concatenate([shape.phases for shape in side]) for side in (seen, known))
    cosine = (ours @ theirs.T).reshape(len(seen), _PHASES, len(known), _PHASES)
    cosine = cosine.transpose(1, 3, 0, 2)
    best = np.full((_PHASES + 1, _PHASES + 1, len(seen), len(known)), -np.inf, np.float32)
    best[0, 0] = 0
    for i in range(_PHASES):
        for j in range(max(0, i - _WARP), min(_PHASES, i + _WARP + 1)):
            # A diagonal step counts twice, so that every path has the same total weight.
            sideways = np.maximum(best[i, j + 1], best[i + 1, j])
            best[i + 1, j + 1] = np.maximum(sideways, best[i, j] + cosine[i, j]) + cosine[i, j]
    travel = np.divide.outer([shape.travel for shape in seen], [shape.travel for shape in known])
    return np.asarray(best[-1, -1] / (2 * _PHASES) * np.exp(-(np.log(travel) ** 2) / 4))
