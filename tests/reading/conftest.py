import pytest
from hypothesis import settings

from research_core.reading.reader import Reader

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@pytest.fixture
async def reader():
    async with Reader() as reader:
        yield reader
