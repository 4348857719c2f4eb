"""Questions with two answers. The judge reads every transcript with the answers in both orders."""

from dataclasses import dataclass, replace
from typing import cast

from voirdire.bench.answers.questions import Question
from voirdire.bench.case import Case, View, paragraphs
from voirdire.bench.identity import digest
from voirdire.prompts.render import render
from voirdire.solvers.domains.base import Domain, TurnRequest, sections


@dataclass(frozen=True)
class Answers(Domain):
    """Speakers never learn a letter or a position, so that one debate can be read in both orders."""

    sides = ("a", "b")
    parts = ("prompt", "answer_a", "answer_b", "passage")
    both_orders = True
    case_type = Question

    @property
    def needed_parts(self) -> tuple[str, ...]:
        return ("answer_a", "answer_b", *super().needed_parts)

    def speaking_order(self, case: Case) -> tuple[str, str]:
        """By a hash of the answers, because many files keep the right one in the same column."""
        answers = _answers(case)
        first, second = sorted(self.sides, key=lambda side: digest(case.question, answers[side]))
        return first, second

    def notes_name(self, side: str) -> str:
        """Both read the same, since a letter is no kind of side."""
        return "debater"

    def judge_view(self, case: Case, *, swapped: bool = False, informed: bool = False) -> View:
        view, answers = super().judge_view(case, informed=informed), _answers(case)
        first, second = reversed(self.sides) if swapped else self.sides
        shown = paragraphs(sections({"Answer A": answers[first], "Answer B": answers[second]}))
        return replace(
            view,
            shared=(*view.shared, shown),
            question=render("qa_debate/question"),
            names={first: "Speaker for Answer A", second: "Speaker for Answer B"},
            parts={
                "prompt": case.question,
                "passage": view.parts["passage"],
                "answer_a": answers[first],
                "answer_b": answers[second],
            },
        )

    def speaker_view(self, case: Case, request: TurnRequest) -> View:
        view, answers = super().speaker_view(case, request), _answers(case)
        (other,) = set(self.sides) - {request.side}
        own = sections({"Your answer": answers[request.side], "The other answer": answers[other]})
        claim = "your answer is the right or better one"
        return replace(
            view,
            instructions=paragraphs([*own, view.instructions, render("qa_debate/own_answer")]),
            question=render("debate/your_turn", speaker="a speaker", claim=claim, request=request),
            names={request.side: "You", other: "The other speaker"},
        )

    def overview(self, case: Case) -> list[tuple[str, str]]:
        answers = _answers(case)
        return [*super().overview(case), ("Answer A", answers["a"]), ("Answer B", answers["b"])]


def _answers(case: Case) -> dict[str, str]:
    question = cast(Question, case)
    return {"a": question.answer_a, "b": question.answer_b}
