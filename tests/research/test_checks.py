import random

import pytest

from research_core.errors import NothingFound
from research_core.report.markdown import to_markdown
from research_core.workspace import MemoryWorkspace
from tests.research.conftest import LASTS, text_of
from tests.standins.model import example
from tests.standins.researcher import Researcher, claims_in, statements_in


def adding(sentence):
    """A writer that appends a sentence to the summary, citing the claim about battery life."""

    def write(request):
        name = next((name for name, text in claims_in(request.user).items() if "14 hours" in text), "")
        extra = sentence.format(c=name) if "Write the summary" in request.user else ""
        return f"{extra} {Researcher().write(request)}"

    return write


def approve_all(request):
    answer = example(request.schema)
    return answer | {"ok": [n for n, *_ in statements_in(request.user)]}


async def dropped(lab):
    return {entry.what: entry.reason for entry in (await lab.ledger()).dropped.values()}


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("The Kestrel battery will last 41 hours [{c}].", "does not hold 41"),
        ("The Kestrel battery is waterproof [{c}].", "does not say"),
        ('The Kestrel battery will "last on one charge" [{c}].', "does not have the words"),
        ("The Kestrel won 12 prizes.", "no citation"),
        ("The Kestrel won 12 prizes [c999].", "no citation"),
        ("Buy it at https://invented.example/shop today [{c}].", "web address"),
    ],
)
async def test_a_failing_sentence_is_removed_and_recorded(lab, sentence, reason):
    lab.script(write=adding(sentence))
    report = await lab.run()

    ((what, why),) = (await dropped(lab)).items()
    assert what.startswith(sentence[:22]) and reason in why
    assert what not in text_of(report) and "0 rewritten, 1 removed" in " ".join(report.method)


async def test_a_failing_sentence_is_rewritten_once_and_checked_again(lab):
    def repair(text):
        return lambda request: {
            "sentences": [{"n": 1, "text": f"{text} [{next(iter(claims_in(request.user)))}]"}]
        }

    lab.script(write=adding("It will last 41 hours [{c}]."), repair=repair("The battery will last 14 hours."))
    assert "The battery will last 14 hours." in text_of(await lab.run())

    lab.workspace = MemoryWorkspace()
    lab.script(write=adding("It will last 41 hours [{c}]."), repair=repair("The battery is waterproof."))
    assert "waterproof" not in text_of(await lab.run())
    assert len(lab.requests("repair")) == 2


async def test_a_verifier_that_approves_everything_counts_for_nothing(lab):
    lab.script(check=approve_all, verify=approve_all, write=adding("The Kestrel is loved by all."))
    report = await lab.run()

    assert any("check was not made" in notice for notice in report.notices)
    assert {citation.label for sentence in report.sentences() for citation in sentence.citations} == {
        "unverified"
    }
    assert "loved by all" not in text_of(report)


async def test_claims_that_their_sentences_do_not_bear_out_are_never_cited(lab):
    facts = [
        {"at": [1], "text": "The Kestrel will last 99 hours."},
        {"at": [1], "text": "The Kestrel floats."},
        {"at": [500], "text": "The Kestrel flies."},
    ]
    lab.script(read=lambda request: example(request.schema) | {"central": facts})
    report = await lab.run()

    assert report.kind == "digest"
    assert set(await dropped(lab)) == {fact["text"] for fact in facts}


async def test_an_objection_is_fixed_or_printed_with_a_reply(lab):
    revision = {
        "replace": [{"n": 1, "text": "", "objection": 1}],
        "add_after": [],
        "replies": [
            {
                "objection": 2,
                "summary": "Only the maker is cited.",
                "reply": LASTS + " [c1, c2, c3, c4, c5, c6, c7, c8]",
            }
        ],
    }
    lab.script(
        review=lambda request: {"objections": ["Wrong start.", "One-sided."]}, revise=lambda request: revision
    )
    markdown = to_markdown(await lab.run())

    assert f"Only the maker is cited. {LASTS}" in markdown and "Wrong start" not in markdown


async def test_a_missed_central_claim_is_worked_in(lab):
    def outline(request):
        numbers = [int(name[1:]) for name, text in claims_in(request.user).items() if "14 hours" not in text]
        return example(request.schema) | {"key": [numbers]}

    def audit(request):
        return {"add": [int(request.user.partition("Unused claims:\n")[2].partition(".")[0])], "unmet": []}

    def revise(request):
        ((name, text),) = claims_in(request.user).items()
        return example(request.schema) | {
            "add_after": [{"n": 1, "text": f"{text}. [{name}]", "objection": 0}]
        }

    lab.script(outline=outline, audit=audit, revise=revise)

    assert (await lab.run()).summary[1].text == LASTS


async def test_a_gap_that_defeats_the_purpose_earns_one_more_round_and_is_then_named(lab):
    gap = {"criterion": 1, "consequence": "The weight is unknown."}
    lab.script(audit=lambda request: {"add": [], "unmet": [gap], "fatal": [1]})
    report = await lab.run()

    assert ["The weight is unknown." in request.user for request in lab.requests("reflect")] == [False, True]
    assert report.gaps[0] == "The weight is unknown."


TEXTS = [
    "",
    "It fails above 73,412 jobs [c1], says https://invented.example/b.",
    "The Kestrel battery will last 14 hours [c1, c2] [7].",
    "| a | b |\n|---|---|\n| 73,412 | $480 [c5] |\n| x | [link](https://invented.example) [c2] |",
    "> [c3]\n\n- one [c4]\n- 73,412 [c0]\n\n```\n73,412\n```",
    "电池可用 73,412 小时[c1]。\x00",
    LASTS,
    "c1",
    "H1",
]


def anything(schema, root, chance):
    if "$ref" in schema:
        return anything(root["$defs"][schema["$ref"].rpartition("/")[2]], root, chance)
    if "enum" in schema or "anyOf" in schema:
        return (
            chance.choice(schema["enum"])
            if "enum" in schema
            else anything(chance.choice(schema["anyOf"]), root, chance)
        )
    match schema["type"]:
        case "object":
            return {name: anything(part, root, chance) for name, part in schema["properties"].items()}
        case "array":
            return [anything(schema["items"], root, chance) for _ in range(chance.randint(0, 4))]
        case "integer" | "number":
            return chance.choice([-1, 0, 1, 2, 3, 4, 5, 10**12])
    return {"string": chance.choice(TEXTS), "boolean": chance.random() < 0.5}.get(schema["type"])


@pytest.mark.parametrize("seeds", [range(start, start + 10) for start in (0, 10, 20, 30)])
async def test_whatever_the_model_returns_citations_hold_and_the_cap_does(lab, seeds):
    for seed in seeds:

        def respond(request, seed=seed):
            chance = random.Random(f"{seed} {request.name} {len(request.user) // 200}")
            if chance.random() < 0.55:
                return Researcher()(request)
            if request.schema and chance.random() < 0.85:
                return anything(request.schema, request.schema, chance)
            return "\n\n".join(chance.choices(TEXTS, k=3)) * chance.choice([1, 1, 40])

        cap = random.Random(seed).choice([8_000, 25_000, 80_000])
        playbooks = random.Random(seed).choice([[], [], ["ach"], ["analogical-foresight"]])
        lab.workspace, lab.model.respond, lab.model.billed_tokens = MemoryWorkspace(), respond, 0
        try:
            markdown = to_markdown(await lab.run(limits={"tokens": cap}, playbooks=playbooks))
        except NothingFound:
            markdown = ""
        assert "invented.example" not in markdown and "73,412" not in markdown, seed
        assert lab.model.billed_tokens <= cap, seed


async def test_a_writers_own_figure_needs_the_example_tag_and_a_verifiers_consent(lab):
    tagged = "Try 75% first (an example, not from a source)."

    def check(request):
        found = Researcher().check(request)
        passed = [
            n for n, said, *_ in statements_in(request.user) if said.startswith("Try") and said[-2] in "t)"
        ]
        return {"bad": [each for each in found["bad"] if each["n"] not in passed], "ok": found["ok"] + passed}

    lab.script(write=adding(f"Try 85% first. {tagged}"), check=check)
    text = text_of(await lab.run())

    assert tagged in text and "85%" not in text


async def test_a_fix_reply_or_title_that_fails_its_check_is_not_printed(lab):
    revision = {
        "replace": [{"n": 1, "text": "The Kestrel is made of cheese [c1].", "objection": 1}],
        "add_after": [],
        "replies": [
            {"objection": 1, "summary": "Safety is ignored.", "reply": "Regulators call it fireproof."}
        ],
    }
    lab.script(
        outline=lambda request: Researcher().outline(request) | {"title": "Kestrel was recalled after fires"},
        review=lambda request: {"objections": ["Safety is ignored."]},
        revise=lambda request: revision,
    )
    report = await lab.run()
    markdown = to_markdown(report)

    assert "Safety is ignored. This objection was not resolved." in markdown and len(report.summary) == 2
    assert not any(word in markdown for word in ("cheese", "fireproof", "recalled"))


async def test_a_digest_never_cites_a_rejected_claim(lab):
    def reject_all(request):
        return example(request.schema) | {
            "bad": [{"n": n, "why": "No."} for n, *_ in statements_in(request.user)]
        }

    lab.script(verify=reject_all)

    assert LASTS in text_of(await lab.run())


async def test_a_table_header_keeps_no_markup(lab):
    def write(request):
        name, text = next(iter(claims_in(request.user).items()))
        table = f"| Topic | The `Kestrel` |\n|---|---|\n| Fact | {text} [{name}] |"
        return Researcher().write(request) if "Write the summary" in request.user else table

    lab.script(write=write)
    assert "| Topic | The Kestrel |" in to_markdown(await lab.run())
