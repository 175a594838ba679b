import pytest

from pearl_agent.errors import InputError
from pearl_agent.models import device
from pearl_agent.models.profiles import choose_profile


@pytest.fixture
def cards(monkeypatch):
    """Gigabytes free on each CUDA card."""
    free = []
    monkeypatch.setattr(device, "may_have_accelerator", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: bool(free))
    monkeypatch.setattr("torch.cuda.device_count", lambda: len(free))
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    monkeypatch.setattr(device, "_free_cuda_bytes", lambda card: free[int(str(card)[-1])] * 1e9)
    return free


@pytest.mark.parametrize(
    ("free", "name", "place"),
    [
        ([], "cpu", "cpu"),
        ([4], "cpu", "cuda:0"),
        ([7.9], "small", "cuda:0"),
        ([16], "medium", "cuda:0"),
        ([8, 80], "paper", "cuda:1"),
    ],
)
def test_the_largest_profile_that_fits_is_chosen(cards, free, name, place):
    cards += free
    profile = choose_profile(None, None)
    assert (profile.name, profile.device) == (name, place)


def test_what_the_user_names_wins(cards):
    cards += [80, 8]
    assert choose_profile("CUDA:1", "paper").vlm == "Qwen/Qwen3-VL-8B-Instruct"
    assert choose_profile("cpu", None).max_frames == 16


def test_unknown_names_are_refused_with_the_choices(cards):
    with pytest.raises(InputError, match="Use cpu"):
        choose_profile("cuda", None)
    with pytest.raises(InputError, match="paper, medium, small, cpu"):
        choose_profile(None, "huge")
