import asyncio
import gzip
import json

import pytest

from bench import quality
from tests.standins.model import ModelStandin
from tests.standins.researcher import Researcher, statements_in

MAKER = "The Kestrel laptop is made by Alder Works."
FOUNDER = "Alder Works was founded by Ida Brandt."
CORPUS = {"kestrel": MAKER, "alder": FOUNDER, "river": "Salmon swim upstream every autumn."}
CLAIMS = [
    ("supported", MAKER),
    ("supported", "Alder Works builds the Kestrel."),  # A paraphrase, which the scripted model cannot see.
    ("partially_supported", "The Kestrel laptop is made by Alder Works in Leeds."),
    ("not_supported", "The Kestrel laptop costs $900."),
]


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    text = "\n".join(map(json.dumps, rows)).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def question(text, answer, *names):
    evidence = [{"doc_id": name, "start": 0, "end": len(CORPUS[name])} for name in names]
    return {"question": text, "answer": answer, "answer_aliases": [], "evidence": evidence}


@pytest.fixture
def measure(tmp_path, monkeypatch, capsys):
    corpus = [{"id": name, "title": name, "text": text} for name, text in CORPUS.items()]
    write(tmp_path / "multihop/corpus.jsonl.gz", corpus)
    questions = [
        question("Who founded Alder Works?", "Ida Brandt", "alder"),
        question("Where is the Kestrel laptop made?", "Leeds", "kestrel", "river"),
        question("Is the Kestrel a laptop?", "yes", "kestrel"),
    ]
    write(tmp_path / "multihop/questions.jsonl", questions)
    lines = ["(meta data) TITLE: Notes on laptops", MAKER]
    page = {"claim_title": "Kestrel", "sentences": lines, "supporting_sentences": [[1]], "oracle_chunk": []}
    claims = [page | {"id": claim, "label": label, "claim": claim} for label, claim in CLAIMS]
    write(tmp_path / "wice/claims.jsonl.gz", claims)

    async def run(part, *options, **script):
        async with ModelStandin(Researcher(**script)) as model:
            for name, value in model.env.items():
                monkeypatch.setenv(name, value)
            await asyncio.to_thread(quality.main, [str(tmp_path), "--only", part, *options])
        return json.loads(capsys.readouterr().out.splitlines()[-1])[part]

    return run


async def test_questions_are_scored_on_evidence_and_answers(measure):
    result = await measure("multihop")
    assert result["recall"] == {"found": 0.833, "quoted": 0.833, "cited": 0.833}
    assert (result["answers_scored"], result["accuracy"]) == (2, 0.5)
    assert result["outcomes"] == {"report": 3}
    assert (await measure("multihop", "--sample", "1"))["questions"] == 1


async def test_claims_go_through_both_checks(measure):
    result = await measure("wice")
    assert (result["precision"], result["recall"], result["plants_missed"]) == (1, 0.5, 0)
    assert result["verdicts"]["partially_supported"] == {"refused_by_model": 1}
    assert result["verdicts"]["not_supported"] == {"refused_by_code": 1}


async def test_a_verifier_that_approves_everything_misses_the_plant(measure):
    def approve(request):
        return {"bad": [], "ok": [n for n, *_ in statements_in(request.user)]}

    result = await measure("wice", check=approve)
    assert (result["calls"], result["plants_missed"], result["unusable_answers"]) == (1, 1, 0)
    assert (result["precision"], result["verdicts"]["supported"]) == (0.667, {"unchecked": 2})


async def test_an_unusable_answer_is_not_a_missed_plant(measure):
    result = await measure("wice", check=lambda request: "They all look fine.")
    assert (result["plants_missed"], result["unusable_answers"]) == (0, 1)


def test_it_needs_a_model(tmp_path):
    with pytest.raises(SystemExit, match="no model"):
        quality.main([str(tmp_path)])
