import pytest

from tests.conversation.rig import rigged


def _rig_on(*names):
    @pytest.fixture(params=names)
    async def fixture(request, monkeypatch, isolated):
        async with rigged(request.param, monkeypatch) as rig:
            yield rig

    return fixture


rig = _rig_on("slack", "telegram", "terminal")
team = _rig_on("slack", "telegram")
slack = _rig_on("slack")
telegram = _rig_on("telegram")
terminal = _rig_on("terminal")
