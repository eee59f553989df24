"""Names for jobs that are easy to say and type."""

import random

_ADJECTIVES = """
    amber azure bold brave brisk calm civil clear coral cosy crisp deft eager early fair fleet fond frank glad
    grand green hardy hazel ivory jade jolly keen kind lemon lilac lively lucid lunar mellow merry mild misty
    neat nimble noble olive plucky polar proud quiet rapid rosy royal ruby sandy silver sleek snowy solar
    steady sunny swift tidy vivid warm wise witty young zesty
"""
_ANIMALS = """
    badger beaver bison camel carp cobra condor crane deer dingo dove eagle egret elk falcon ferret finch fox
    gecko goose hare hawk heron ibex ibis koala lark lemur lion llama lynx marten mole moose moth newt orca
    oriole otter owl panda parrot pike pony puffin puma quail raven robin salmon seal sloth stork swan tapir
    tern tiger toucan trout turtle walrus whale wren zebra
"""


def suggest_names() -> list[str]:
    """Candidates, the plainest first. Numbers come in only when the plain names are mostly taken."""
    suffixes = ["", "", "", "", *(f"-{random.randrange(2, 10**digits)}" for digits in (1, 2, 3, 6, 12))]
    return [
        f"{random.choice(_ADJECTIVES.split())}-{random.choice(_ANIMALS.split())}{end}" for end in suffixes
    ]
