import pytest

from tests.adapters.rig import running


@pytest.fixture(params=["slack", "telegram", "slack-webhook", "telegram-webhook"])
async def every_way(request):
    name, _, webhook = request.param.partition("-")
    async with running(name, webhook=bool(webhook)) as rig:
        yield rig


@pytest.fixture(params=["slack", "telegram"])
async def both(request):
    async with running(request.param) as rig:
        yield rig


@pytest.fixture
async def slack():
    async with running("slack") as rig:
        yield rig


@pytest.fixture
async def telegram():
    async with running("telegram") as rig:
        yield rig
