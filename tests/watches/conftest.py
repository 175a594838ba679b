import pytest

from tests.watches.house import House


@pytest.fixture
def house(fake_models, tmp_path):
    """The cameras `yard` and `kitchen` at 21:00. Red is Mira and blue is Tofu."""
    house = House(tmp_path / "memory")
    house.show(1, yard=["red"], kitchen=["blue"])
    house.say("This is Mira.", "yard")
    house.say("This is Tofu.", "kitchen")
    yield house
    house.close()
