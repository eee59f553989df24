import os
import shutil

import pytest


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def chromium_path():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(path, "Chromium")
    return path


@pytest.fixture(scope="session")
def world_fonts():
    import typst

    need({"Noto Sans CJK SC", "Noto Sans Arabic"} <= set(typst.Fonts().families()), "Noto (CJK and Arabic)")


@pytest.fixture
def design_file(tmp_path, monkeypatch):
    """Writes the deployment's design file, in a folder that is not the working one."""
    path = tmp_path / "brand" / "design.toml"
    path.parent.mkdir()
    monkeypatch.setenv("FOOTNOTE_DESIGN", str(path))
    return path
