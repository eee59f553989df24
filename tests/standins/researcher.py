"""A scripted model for the pipeline's prompts: honest, and with no understanding.

    ModelStandin(Researcher())                         # every prompt answered
    ModelStandin(Researcher(ask="Which version?"))     # the plan asks that once
    ModelStandin(Researcher(review=lambda request: {"objections": ["..."]}))   # one prompt overridden

It copies sentences instead of writing them, and judges support by word overlap.
"""

import re

from tests.standins.model import example

STOP_WORDS = {
    "and",
    "are",
    "compare",
    "does",
    "for",
    "how",
    "one",
    "recommend",
    "the",
    "what",
    "which",
    "with",
}
PLAIN_TEXT_PROMPTS = {"You write one part": "write", "Answer the question in its own": "answer"}


def name_of(request):
    plain = (name for start, name in PLAIN_TEXT_PROMPTS.items() if request.system.startswith(start))
    return request.name or next(plain, "")


def words_of(text):
    return [word for word in re.findall(r"[\u4e00-\u9fff]|\w+", text.lower()) if word not in STOP_WORDS]


def line(request, label):
    found = re.search(rf"(?m)^{label}: (.*)", request.user)
    return found[1] if found else ""


def claims_in(text):
    """By id: the claim's text, or its quote where it is a passage cited directly."""
    found = re.findall(r'(?m)^(c\d+) (?:\([^)\n]*\) )?(?:"(.*)|(.+))', text)
    return {
        name: (said or re.split(r'(?<=[.。])[ "]', quote)[0]).rstrip('.。"') for name, quote, said in found
    }


def quotes_in(text):
    """By id: its quotes, after the source line and heading that they stand under."""
    by_id, place = {}, {}
    for mark, rest in re.findall(r"(?m)^(##?|c\d+) (.*(?:\n  .*)*)", text):
        if mark.startswith("#"):
            place = {"#": place.get("#"), mark: rest}
        else:
            same = re.search(r"\(the same quote as (c\d+)\)$", rest)
            by_id[mark] = by_id[same[1]] if same else " ".join([*place.values(), rest])
    return by_id


def statements_in(text):
    """(number, statement, own quotes, lettered passages) as a verifier is shown them."""
    quotes, found, sentences = text.partition('\nSentences of "')
    if found:
        by_id = quotes_in(quotes)
        for n, said, ids in re.findall(r"(?m)^(\d+)\. (?:\(cell: .*?\) )?(.*) \[(.*)\]$", sentences):
            yield int(n), said, " ".join(by_id.get(name, "") for name in ids.split(", ")), []
        return
    starts, at, number = [], 0, 1
    while found := re.compile(rf"(?m)^{number}\. (.*)\n(?=  \()").search(text, at):
        starts.append(found)
        at, number = found.end(), number + 1
    for number, found in enumerate(starts, 1):
        rest = text[found.end() : starts[number].start() if number < len(starts) else None]
        own, *others = re.split(rf"(?m)^  {number}[abc] ", rest)
        yield number, found[1], own, others


def holds(statement, evidence):
    return set(words_of(statement)) <= set(words_of(evidence))


def reading(request, central, others):
    answer = {"grade": "primary", "note": "", "central": central}
    if "only its numbers" in request.system:
        return answer | {"others": [fact["at"] for fact in others]}
    return answer | {"supporting": others, "tangential": []}


def asked_for(answer, schema):
    """Without the fields that the schema leaves out."""
    if isinstance(answer, dict) and "properties" in schema:
        return {name: asked_for(answer[name], part) for name, part in schema["properties"].items()}
    if isinstance(answer, list) and "items" in schema:
        return [asked_for(item, schema["items"]) for item in answer]
    return answer


class Researcher:
    facts_per_source = 4

    def __init__(self, ask=None, **overrides):
        self.ask = ask
        self.__dict__.update(overrides)

    def __call__(self, request):
        respond = getattr(self, name_of(request), None) if name_of(request) else None
        return respond(request) if respond else example(request.schema) if request.schema else "OK"

    def plan(self, request):
        answer = example(request.schema)
        if self.ask and "the requester answered" not in request.user:
            return answer | {
                "ask": {"about": "ambiguity", "text": self.ask, "options": ["The newest", "All"]}
            }
        later = re.findall(r"(?m)^- (.*)", request.user.partition("Said later")[2].partition("\n\n")[0])
        topics = [line(request, "Question"), *later][-2:]
        angles = [
            {"title": " ".join(topic.split()[:8]), "queries": [topic], "lookups": []} for topic in topics
        ]
        return asked_for(
            answer | {"angles": angles, "criteria": ["Answers the question"]}, request.schema or {}
        )

    def read(self, request):
        wanted = set(words_of(f"{line(request, 'Question')} {line(request, 'Angle')}"))
        sentences = [(int(n), text) for n, text in re.findall(r"(?m)^\[(\d+)\] ([^|`#].{11,})", request.user)]
        sentences = [each for each in sentences if each[1].endswith((".", "。"))]
        sentences.sort(key=lambda each: -len(wanted & set(words_of(each[1]))))
        facts = [{"at": [n], "text": text.lstrip("- ")} for n, text in sentences[: self.facts_per_source]]
        return reading(request, facts[:2], facts[2:])

    def check(self, request):
        topics = "What the sources say on this part a b c d e f g h i j k l m n o p"
        headings = 'Sentences of "the table of contents"' in request.user
        verdicts = {
            n: holds(said, topics if headings else own) for n, said, own, _ in statements_in(request.user)
        }
        bad = [{"n": n, "why": "The quote does not say all of this."} for n, ok in verdicts.items() if not ok]
        return {"bad": bad, "ok": [n for n, ok in verdicts.items() if ok]}

    def verify(self, request):
        confirm = [
            f"{n}{letter}"
            for n, said, _, others in statements_in(request.user)
            for letter, other in zip("abc", others, strict=False)
            if holds(said, other)
        ]
        return Researcher.check(self, request) | {"confirm": confirm, "conflict": []}

    def outline(self, request):
        numbers = [int(name[1:]) for name in claims_in(request.user)]
        count, words = (re.findall(r"Plan (\d+) or \d+ sections.*? (\d+) words", request.user) or [(0, 0)])[0]
        count = int(count)
        sections = [
            {
                "n": n + 1,
                "point": "What the sources say",
                "claims": numbers[n::count][: int(words) // count // 20 + 1],
                "words": int(words) // count,
                "form": "prose",
            }
            for n in range(count)
        ]
        answer = {"reasoning": "The claims agree.", "answer": "See the findings.", "key": [numbers[:8]]}
        answer["headings"] = [f"Part {letter}" for letter in "ABCDEFGHIJKLMNOP"[:count]]
        return answer | {"sections": sections, "gaps": [], "title": "What the sources say"}

    def write(self, request):
        budget = int(re.search(r"Length: about (\d+) words", request.user)[1])
        sentences = []
        for name, text in claims_in(request.user).items():
            if budget > 0:
                sentences.append(f"{text} [{name}].")
                budget -= len(text.split())
        if "The last version said" in request.user:
            return "\n".join(f"- {sentence}" for sentence in sentences)
        if "Write the summary" in request.user:
            return "\n\n- ".join([" ".join(sentences[:2]), *(sentences[2:] or sentences)])
        return " ".join(sentences)

    def answer(self, request):
        claims = claims_in(request.user.partition("Quotes:")[2])
        return " ".join(f"{text} [{name}]." for name, text in list(claims.items())[:2]) or "-"
