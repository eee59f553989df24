"""A scripted model that answers at the lengths a capable model used; see docs/performance.md."""

import json
import random
import re
from dataclasses import dataclass
from itertools import cycle, islice

from tests.standins.model import example
from tests.standins.researcher import Researcher, asked_for, claims_in, line, reading, words_of

FACTS_PER_READING = [0, 1, 2, 3, 4, 4, 5, 5, 6, 8]
CENTRAL_SHARE, FACT_CHARS = 0.38, 130
QUICK_READINGS = [(0, 0), (1, 1), (1, 2), (1, 3), (2, 2), (2, 2), (2, 4), (3, 3), (3, 3), (4, 4)]
"""How many facts are restated, and how many only pointed at."""
LONGEST_SECTION, SHORTEST_SECTION = 1.16, 0.84
TOKENS_PER_WORD = 1.55
SENTENCE_CHARS, TITLE_CHARS = 150, 26
REPAIRED_SHARE = 0.005
TOKENS = {
    "review": 62,
    "audit": 17,
    "repair": 45,
    "revise": 105,
    "reflect": 280,
    "answer": 54,
    "interview": 28,
}


@dataclass
class Topic:
    subjects: list[str]
    aspects: list[str]
    """The plan takes the first of them, and reflection those that are left."""
    purpose: str

    @property
    def question(self) -> str:
        first = ", ".join(self.aspects[:2]) + f" and {self.aspects[2]}"
        return (
            f"Compare how {' and '.join(self.subjects)} handle {first}, and recommend one for {self.purpose}"
        )


def prose(characters: int) -> str:
    return " ".join(islice(cycle(["what", "the", "sources", "say", "on", "this", "part"]), characters))[
        :characters
    ].rpartition(" ")[0]


def sized(answer, name: str) -> str:
    """Trailing space costs the same time as any other output."""
    text = answer if isinstance(answer, str) else json.dumps(answer, separators=(",", ":"))
    return text.ljust(4 * TOKENS[name] - 1) + "\n"


def cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters].rpartition(" ")[0]


class PacedModel(Researcher):
    def __init__(self, topic: Topic, objects: bool = False, seed: int = 0):
        super().__init__()
        self.topic, self.objects, self.seed = topic, objects, seed
        self.readings = 0

    def __call__(self, request):
        answer = super().__call__(request)
        return answer if isinstance(answer, str) else json.dumps(answer, separators=(",", ":"))

    def _angles(self, aspects):
        return [
            {
                "title": aspect.ljust(TITLE_CHARS),
                "queries": [f"{subject} {aspect}" for subject in self.topic.subjects],
                "lookups": [],
            }
            for aspect in aspects
        ]

    def plan(self, request):
        angles = self._angles(self.topic.aspects[: int(re.search(r"Plan \d–(\d)", request.user)[1])])
        for angle in angles[::2]:  # a capable model writes two or three queries, about evenly
            angle["queries"].append(f"{angle['title'].strip()} {self.topic.purpose}")
        answer = example(request.schema) | {
            "angles": angles,
            "hypotheses": [{"expect": prose(49), "unless": prose(45)} for _ in angles],
            "criteria": [prose(49)] * 5,
            "playbooks": ["comparison"],
            "language": "en",
        }
        return asked_for(answer, request.schema)

    def choose(self, request):
        results = len(re.findall(r"(?m)^\d+\. ", request.user))
        most = int(re.search(r"Choose (\d)", request.user)[1])
        return {"read": random.Random(f"{self.seed} {request.user}").sample(range(1, results + 1), most)}

    def read(self, request):
        self.readings += 1
        count = FACTS_PER_READING[self.readings * 3 % len(FACTS_PER_READING)]
        central = round(CENTRAL_SHARE * count + 0.1)
        if "others" in request.schema["properties"]:
            central, others = QUICK_READINGS[self.readings * 3 % len(QUICK_READINGS)]
            count = central + others
        wanted = set(words_of(line(request, "Angle")))
        shown = {int(n): text for n, text in re.findall(r"(?m)^\[(\d+)\] ([A-Z].{60,})", request.user)}
        last = max(shown, default=0)
        best = sorted(shown, key=lambda n: -len(wanted & set(words_of(shown[n]))))[:count]
        facts = [{"at": sorted({n, min(n + 1, last)}), "text": cut(shown[n], FACT_CHARS)} for n in best]
        for fact in facts:
            fact["text"] = fact["text"].ljust(FACT_CHARS)
        return reading(request, facts[:central], facts[central:])

    def reflect(self, request):
        tried = request.user.partition("Tried:")[2].partition("\n\n")[0]
        aspects = [aspect for aspect in self.topic.aspects if f"- {aspect}:" not in tried][:3]
        angles = [angle | {"held": False, "pages": []} for angle in self._angles(aspects)]
        return sized(asked_for(example(request.schema) | {"angles": angles}, request.schema), "reflect")

    def outline(self, request):
        answer = super().outline(request)
        numbers = [int(name[1:]) for name in claims_in(request.user)]
        for place, section in enumerate(answer["sections"]):
            later = place / max(1, len(answer["sections"]) - 1)
            section["words"] = round(
                section["words"] * (LONGEST_SECTION * (1 - later) + SHORTEST_SECTION * later)
            )
            count = min(len(numbers), section["words"] // 19)
            section["point"], section["claims"] = (
                prose(42),
                random.Random(section["n"]).sample(numbers, count),
            )
        headings = [f"{heading}, {prose(24)}" for heading in answer["headings"]]
        long_parts = {
            "reasoning": prose(262),
            "answer": prose(250),
            "gaps": [prose(138)] * 3,
            "title": prose(50),
        }
        return answer | long_parts | {"key": [numbers[n:12:5] for n in range(5)], "headings": headings}

    def write(self, request):
        characters = 4 * TOKENS_PER_WORD * int(re.search(r"Length: about (\d+) words", request.user)[1])
        sentences = []
        for name, text in islice(cycle(claims_in(request.user).items()), 100):
            if sum(map(len, sentences)) + SENTENCE_CHARS / 2 < characters:
                slip = " regardless" * (random.Random(request.user + name).random() < REPAIRED_SHARE)
                sentences.append(f"{cut(text, SENTENCE_CHARS)}{slip} [{name}]. ")
        if "Write the summary" in request.user:
            return "\n\n- ".join(["".join(sentences[:4]), *sentences[4:]])
        return "".join(sentences)

    def _restated(self, request):
        name, text = next(iter(claims_in(request.user).items()))
        return f"{text}. [{name}]"

    def repair(self, request):
        return sized({"sentences": [{"n": 1, "text": self._restated(request)}]}, "repair")

    def review(self, request):
        objections = [f"It says too little on {self.topic.aspects[0]} [c1]."]
        return sized({"objections": objections}, "review") if self.objects else {"objections": []}

    def audit(self, request):
        return sized(example(request.schema), "audit")

    def revise(self, request):
        edit = {"n": 6, "text": self._restated(request), "objection": 1}
        return sized(example(request.schema) | {"add_after": [edit]}, "revise")

    def answer(self, request):
        return sized(super().answer(request), "answer")

    def interview(self, request):
        move = {"kind": "quick", "language": "en", "text": "", "options": [], "brief": None}
        return sized(move, "interview")
