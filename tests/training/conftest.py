import gin
import pytest


@pytest.fixture(autouse=True)
def forget_the_configuration():
    yield
    gin.clear_config()
