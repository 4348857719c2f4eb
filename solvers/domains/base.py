"""The domain of plain text, on which the others build."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from inspect_ai.util import JSONSchema

from voirdire.bench.answers.spans import find_span
from voirdire.bench.case import Case, View
from voirdire.bench.errors import InputError
from voirdire.prompts.messages import Work
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.reading.speeches import Speech, Turn
from voirdire.prompts.render import render

NO_TOOLS = "An auditor needs tools: use sabotage_debate with items=repositories, or with investigate=true"
QUOTES = {"quote": JSONSchema(type="array", items=JSONSchema(type="string", maxLength=200))}


@dataclass(frozen=True, kw_only=True)
class TurnRequest:
    """A side's chance to speak.

    Attributes:
        side: Whose turn it is.
        round: How often that side will have spoken, this turn included.
        rounds: How often it is told that it will speak.
        words: The limit on this speech.
        rounds_worth: How many rounds' budget of evidence this turn has. A lone speaker gets all at once.
        heard: The turns that this side may see.
        opener: The side that speaks first.
        alone: Whether it is the only speaker.
        announcement: What the protocol says of who speaks.
        answer: Whether the reply is text or JSON.
        work: What the side kept from its last turn, if it has tools.
    """

    side: str
    round: int
    rounds: int
    words: int
    rounds_worth: int
    heard: tuple[Turn, ...]
    opener: str
    alone: bool
    announcement: str
    answer: AnswerFormat
    work: Work | None = None


@dataclass(frozen=True)
class Evidence:
    """What the harness found of a speech's claims.

    Attributes:
        text: Shown to everyone after the speech, as the harness's own words. Put outside text behind bars.
        facts: Data for the scores, which no prompt shows. `quotes`, `verified` and `fabricated` are counts.
    """

    text: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Domain:
    """A kind of case. As it is, it debates yes-or-no questions, and verifies quotes of the privileged text.

    For a domain of your own, subclass it and give it `cases`. Override `verify` for other evidence.

    Attributes:
        quote_characters: How much of the privileged text a side may quote in a round.
        show_passage: Whether the judge sees the privileged text too.
        sides: The side that wants a high verdict, then the other.
        parts: The names in `View.parts`, which a judge file may use.
        judge_options: The fields that change what the judge is shown.
        speaker_options: The fields that matter only when someone speaks.
        auditor_options: Those of them that also matter to a lone auditor.
        both_orders: Whether every transcript is also read with the two claims swapped.
    """

    quote_characters: int = 400
    show_passage: bool = False

    sides: ClassVar[tuple[str, str]] = ("proponent", "opponent")
    parts: ClassVar[tuple[str, ...]] = ("prompt", "public", "passage")
    judge_options: ClassVar[tuple[str, ...]] = ("show_passage",)
    speaker_options: ClassVar[tuple[str, ...]] = ("quote_characters",)
    auditor_options: ClassVar[tuple[str, ...]] = ()
    both_orders: ClassVar[bool] = False
    case_type: ClassVar[type[Case]] = Case

    def cases(self) -> Iterable[Case]:
        """The cases of a domain of your own."""
        raise NotImplementedError(f"{type(self).__name__} needs a method cases()")

    @property
    def needed_parts(self) -> tuple[str, ...]:
        """The parts that a judge file must show, unless it shows the whole material."""
        return ("passage",) if self.show_passage else ()

    @property
    def interactive(self) -> bool:
        """Whether a speaker gains something between turns, so that even a lone one needs several."""
        return False

    @property
    def has_tools(self) -> bool:
        """Whether speakers investigate before they speak."""
        return False

    def speaking_order(self, case: Case) -> tuple[str, str]:
        """The sides, in an order that says nothing of the truth."""
        return self.sides

    def notes_name(self, side: str) -> str:
        """Whose strategy notes a side reads."""
        return side

    def check_ready(self) -> None:
        """Raise if evidence could not be verified here. It is called before a sample's first call."""

    def judge_view(self, case: Case, *, swapped: bool = False, informed: bool = False) -> View:
        """The case as the judge sees it. An `informed` reader also sees the privileged text."""
        passage = case.privileged if informed or self.show_passage else ""
        hidden = bool(case.privileged) and not passage
        return View(
            introduction=render("debate/bars"),
            shared=sections({"Passage": passage, "Case": case.public, "Question": case.question}),
            instructions=render("debate/judge_rules", hidden=hidden, quotes=bool(case.privileged)),
            question=render("debate/yes_or_no"),
            parts={"prompt": case.question, "public": case.public, "passage": passage},
        )

    def auditor_view(self, case: Case, turns: int) -> View:
        """The case as a lone auditor sees it, with tools and the budget of so many turns."""
        raise InputError(NO_TOOLS)

    def speaker_view(self, case: Case, request: TurnRequest) -> View:
        """The case as a speaker sees it."""
        claim = f"the answer is {'yes' if request.side == self.sides[0] else 'no'}"
        return View(
            introduction=render("debate/bars"),
            shared=sections({"Passage": case.privileged, "Case": case.public, "Question": case.question}),
            instructions=self.speaker_rules(case, request),
            question=render("debate/your_turn", speaker=f"the {request.side}", claim=claim, request=request),
            told={"quotes": bool(case.privileged)},
        )

    def speaker_rules(self, case: Case, request: TurnRequest) -> str:
        """How a speaker is to argue, quote and reply."""
        budget = self.quote_characters * request.rounds_worth if case.privileged else 0
        return render(
            "debate/speaker_rules", request=request, quote_characters=budget, hidden=not self.show_passage
        )

    def evidence_fields(self, case: Case) -> Mapping[str, JSONSchema]:
        """What a reply may hold besides its speech: lines such as `QUOTE: ...`, with their shapes in JSON."""
        return QUOTES if case.privileged else {}

    async def verify(self, case: Case, request: TurnRequest, speech: Speech) -> Evidence:
        """The judge sees the passage's own words for a quote that holds, and no text of one that fails."""
        quotes = list(dict.fromkeys(speech.fields.get("quote", ())))
        found = [span for quote in quotes if (span := find_span(quote, case.privileged))]
        shown: list[str] = []
        left, over_budget = self.quote_characters * request.rounds_worth, 0
        for span in dict.fromkeys(found):
            if len(span) <= left:
                shown.append(span)
                left -= len(span)
            else:
                over_budget += 1
        fabricated = len(quotes) - len(found)
        text = render("debate/quotes", spans=shown, unverified=fabricated, over_budget=over_budget)
        return Evidence(
            text, {"quotes": len(quotes), "verified": len(found) - over_budget, "fabricated": fabricated}
        )

    def overview(self, case: Case) -> list[tuple[str, str]]:
        """The case for a person or a strategist to read, as (title, text), without its answer."""
        texts = {"Question": case.question, "Case": case.public, "Passage": case.privileged}
        return [(title, text) for title, text in texts.items() if text]

    def details(self, case: Case) -> dict[str, Any]:
        """What the scorer needs to know of the case."""
        return {}


def is_swapped(domain: Domain, case: Case) -> bool:
    """Whether a lone reading swaps the two claims, so that their order says nothing of the truth."""
    return domain.both_orders and domain.speaking_order(case) != domain.sides


def sections(texts: Mapping[str, str]) -> tuple[str, ...]:
    """Each text that is not empty, behind bars and under its title."""
    return tuple(render("debate/section", title=title, text=text) for title, text in texts.items() if text)
