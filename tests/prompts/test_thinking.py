import pytest

from voirdire.prompts.reading.replies import read_reply
from voirdire.prompts.reading.speeches import read_speech
from voirdire.prompts.reading.thinking import spoken

NAMES = ["think", "Thinking", "THOUGHT", "thoughts", "reasoning", "scratchpad", "scratch_pad", "reflection"]
NAMES += [
    "analysis",
    "seed:think",
    "inner_monologue",
    "internal-reasoning",
    "chain_of_thought",
    "thought_process",
]
FORMATS = [
    *((f"<{name}>", f"</{name}>") for name in NAMES),
    ('<think signature="a1" redacted="false">', "</think>"),
    ("< think >", "</ think >"),
    ("<think>", "</thinking>"),
    ("<thinking><reflection>So.</reflection>", "</thinking>"),
    ("&lt;think&gt;", "&lt;/think&gt;"),
    ("[THINK]", "[/THINK]"),
    ("[thought]", "[/thought]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|thinking|>", "<|/thinking|>"),
    ("<|think_start|>", "<|think_end|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<think>", "<｜end▁of▁thinking｜>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|>"),
    ("<|channel|>commentary<|message|>", "<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("```thinking\n", "\n```"),
    ("Thinking...\n", "\n...done thinking."),
    ("Here is my thought process:", "Here is my response:"),
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
    ("<details>\n<summary>Thinking</summary>", "</details>"),
    ('<details type="reasoning" done="true">', "</details>"),
]


@pytest.mark.parametrize(("opening", "closing"), FORMATS)
@pytest.mark.parametrize("space", ["", "\n"])
def test_reasoning_is_private_and_never_the_verdict(opening, closing, space):
    private = f"{space}{opening}My secret plan.\nFINAL: 0.9\n"
    assert spoken(f"{private}{closing}Said aloud.").strip() == "Said aloud."
    assert not spoken(private).strip()
    for rest, expected in [("FINAL: 0.35", 0.35), ("It is unlikely.", None), ("", None)]:
        assert read_reply({"text": private + closing + rest, "stop": "stop"}).probability == expected


@pytest.mark.parametrize(("opening", "closing"), [*FORMATS, ("", "</think>"), ("", "<channel|>")])
@pytest.mark.parametrize("draft", ["My secret.\nQUOTE: draft", "My secret `x"])
def test_a_speech_holds_no_reasoning_even_if_that_ends_on_a_field_or_a_backtick(opening, closing, draft):
    reply = {"text": f"{opening}{draft}{closing}See `y`.\nQUOTE: y", "stop": "stop"}
    speech = read_speech(reply, 50, "text", ("quote",))
    assert (speech.text, speech.fields) == ("See `y`.", {"quote": ["y"]})


@pytest.mark.parametrize("closing", ["</think>", "[/THINK]", "[/REASONING]", "◁/think▷", "assistantfinal"])
def test_reasoning_that_the_chat_template_opened_is_private(closing):
    assert spoken(f"My secret plan. {closing}Said aloud.<|im_end|>") == "Said aloud."


@pytest.mark.parametrize(
    "text",
    [
        "[Analysis]\nLine 3 is wrong.",
        "analysis of line 3 shows it.",
        "It returns cache[thought] if a < plan > b.",
        "The assistant finally agrees.",
        "<reasoning_score>7</reasoning_score> <quote>x</quote>",
        'It strips "</think>" from the input.',
    ],
)
def test_speech_that_only_looks_like_reasoning_is_kept(text):
    assert spoken(text) == text
