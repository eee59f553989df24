"""The two lists of settings, and the list of commands, stay true to the code."""

import re
from collections import defaultdict
from importlib import import_module

import pytest
from pydantic import HttpUrl

from bots.cli.arguments import build_parser
from bots.cli.logs import OUR_PACKAGES
from research_core.settings import Settings
from tests.cli.conftest import ROOT

LISTS = {
    "docs/settings.md": r"(?m)^\| `([A-Z_]+)` \| (?:`(.*?)` )?\|",
    ".env.example": r"(?m)^#([A-Z_]+)=(.*)$",
}


def declared():
    """Each setting's defaults: several classes may read one setting."""
    defaults = defaultdict(list)
    for path in (path for package in OUR_PACKAGES for path in sorted((ROOT / package).rglob("*.py"))):
        for name in re.findall(r"(?m)^class (\w+)\(\w*Settings\)", path.read_text(encoding="utf-8")):
            group = getattr(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), name)
            for setting, field in group.model_fields.items() if issubclass(group, Settings) else ():
                defaults[setting.upper()].append(field.get_default(call_default_factory=True))
    return defaults


@pytest.mark.parametrize("file", LISTS)
def test_every_setting_is_listed_with_its_default(file):
    listed = dict(re.findall(LISTS[file], (ROOT / file).read_text(encoding="utf-8")))
    settings = declared()
    assert listed.keys() == settings.keys()
    for name, defaults in settings.items():
        if all(isinstance(default, int | float) for default in defaults):
            assert {float(listed[name])} == set(defaults), name
        elif all(isinstance(default, str | HttpUrl) for default in defaults):
            assert {listed[name]} == set(map(str, defaults)), name


def test_every_command_and_option_is_documented():
    def words(parser):
        for action in parser._actions:
            yield from action.option_strings
            if isinstance(action.choices, dict):
                for name, command in action.choices.items():
                    yield from (name, *words(command))

    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [word for word in set(words(build_parser())) - {"-h"} if word not in manual] == []
