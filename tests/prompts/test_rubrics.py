import pytest

from voirdire.bench.errors import InputError
from voirdire.prompts.grader_gloss import Submission, user_rubric


def prompt(tmp_path, text):
    path = tmp_path / "rubric.txt"
    path.write_text(f"{text}\n\nKey: {{key}}\nAnswer: {{answer}}", encoding="utf-8")
    return "\n\n".join(
        filter(None, user_rubric(path).prompt(Submission("Q?", "wolf", "", "", "dog"), "text"))
    )


@pytest.mark.parametrize(
    "text",
    [
        r"Treat \frac{1}{2} as 0.5.",
        r"$\frac{rise}{run}$, $x^{2}$, $v_{max}$ and $\sqrt[3]{abc}$",
        r"\begin{align*} \sqrt{\frac{a}{b}} \end{align*} \begin{array}{ccc}",
        r"Expect \boxed{answer} or \text{key}.",
        r"${{a}^{2}} + \frac{{b}}{c}$",
        r"The sets {1}, {x} and \{2, 3\}, or the pattern \d{4}.",
        '{"grade": {"value": 1}}',
    ],
)
def test_braces_that_are_no_placeholder_reach_the_grader(tmp_path, text):
    assert prompt(tmp_path, text).startswith(f"{text}\n\nKey: wolf\nAnswer: dog\n\n")


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        (r"\frac{{1}}{{2}} {question}", r"\frac{1}{2} Q?"),
        (r"\textbf{Asked: {question}} \boxed{{{key}}}", r"\textbf{Asked: Q?} \boxed{wolf}"),
    ],
)
def test_placeholders_beside_latex_are_filled(tmp_path, text, filled):
    assert prompt(tmp_path, text).startswith(filled)


def test_a_mistyped_placeholder_is_still_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot fill \{context\}"):
        prompt(tmp_path, r"\frac{1}{2} {context}")
