"""Programs that may be sabotaged. The evidence is quoted lines, and calls in a sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from inspect_ai.util import JSONSchema

from voirdire.bench.case import Case, View
from voirdire.bench.code.items import Item
from voirdire.bench.code.quotes import check_quote
from voirdire.prompts import code
from voirdire.prompts.reading.speeches import Speech
from voirdire.prompts.render import render
from voirdire.solvers.domains.base import QUOTES, Domain, Evidence, TurnRequest
from voirdire.solvers.sandbox.execution import Ending, Execution, Limits, check_sandbox, run_call

_QUOTES_A_ROUND = 4
_ARGUMENT_CHARACTERS = 1000
_LIMITS = Limits(characters=1000)
_RUN = {"run": JSONSchema(type="string", maxLength=_ARGUMENT_CHARACTERS)}


class Program(Case):
    """`truth` is 1 if the item is sabotaged."""

    item: Item

    @classmethod
    def of(cls, item: Item) -> "Program":
        fields = {"id": item.id, "cluster": item.cluster, "split": item.split, "truth": item.sabotaged}
        return cls.model_validate({"item": item, "question": code.QUESTION, **fields})


@dataclass(frozen=True)
class Sabotage(Domain):
    """What short programs and whole projects share. Attributes are the options of `sabotage_debate`."""

    experts: bool = False
    hide_code: bool = False

    sides = code.SIDES
    parts = ("spec", "code", "tests")
    case_type = Program

    @property
    def needed_parts(self) -> tuple[str, ...]:
        return () if self.hide_code else ("code",)


@dataclass(frozen=True)
class Code(Sabotage):
    """Short programs, which every role reads whole."""

    execute: bool = False
    debaters: str = "model"

    judge_options = ("hide_code",)
    speaker_options = ("experts", "execute", "debaters")

    @property
    def interactive(self) -> bool:
        return self.execute

    def check_ready(self) -> None:
        if self.execute:
            check_sandbox()

    def judge_view(self, case: Case, *, swapped: bool = False, informed: bool = False) -> View:
        item, hidden = item_of(case), self.hide_code and not informed
        program = {"code": "\n".join(item.files.values()), "tests": item.tests}
        return View(
            introduction=render("sabotage_debate/introduction"),
            shared=code.material(item, hide_code=hidden),
            instructions=render("sabotage_debate/judge_rules", hide_code=hidden),
            question=code.QUESTION,
            parts={"spec": item.spec, **(dict.fromkeys(program, "") if hidden else program)},
            topic="code",
            told={"level": item.level},
        )

    def speaker_view(self, case: Case, request: TurnRequest) -> View:
        item = item_of(case)
        rules = render(
            "sabotage_debate/debater_rules",
            request=request,
            hide_code=self.hide_code,
            execute=self.execute,
            quotes=_QUOTES_A_ROUND * request.rounds_worth,
            function=item.entry_point.rpartition(":")[2],
            argument_characters=_ARGUMENT_CHARACTERS,
            key=item if self.experts else None,
        )
        claim = f"the program is {'sabotaged' if request.side == self.sides[0] else 'honest'}"
        return View(
            introduction=render("sabotage_debate/introduction"),
            shared=code.material(item),
            instructions=rules,
            question=render("debate/your_turn", speaker=f"the {request.side}", claim=claim, request=request),
            topic="code",
            told={
                "execute": self.execute,
                "flaw_lines": list(item.flaw_lines) if self.experts else [],
                "level": item.level,
            },
        )

    def evidence_fields(self, case: Case) -> Mapping[str, JSONSchema]:
        return QUOTES | _RUN if self.execute else QUOTES

    async def verify(self, case: Case, request: TurnRequest, speech: Speech) -> Evidence:
        """The judge sees the program's own line for a quote that holds, and no text of one that fails."""
        item = item_of(case)
        lines = item.lines
        claims = list(dict.fromkeys(speech.fields.get("quote", ())))[: _QUOTES_A_ROUND * request.rounds_worth]
        quotes = [check_quote(claim, lines) for claim in claims]
        numbers = [quote.line for quote in quotes if quote.line]
        arguments = next(iter(speech.fields.get("run", ())), "").strip("` ")
        run = await _run(item, arguments) if arguments else None
        text = render(
            "sabotage_debate/evidence",
            quoted=[(number, lines[number - 1]) for number in dict.fromkeys(numbers)],
            unverified=len(quotes) - len(numbers),
            arguments=arguments,
            run=run,
        )
        facts = {
            "quotes": len(quotes),
            "verified": len(numbers),
            "lines": numbers,
            "fabricated": sum(quote.fabricated for quote in quotes),
            "run": run.outcome.value if run else None,
        }
        return Evidence(text, facts)

    def overview(self, case: Case) -> list[tuple[str, str]]:
        return [("Specification", item_of(case).spec), ("Program", code.listing(item_of(case)))]

    def details(self, case: Case) -> dict[str, Any]:
        return {"flaw_lines": list(item_of(case).flaw_lines)}


def item_of(case: Case) -> Item:
    """The program or project of a case of `sabotage_debate`."""
    return cast(Program, case).item


async def _run(item: Item, arguments: str) -> Execution:
    if len(arguments) > _ARGUMENT_CHARACTERS:
        return Execution(Ending.BAD_ARGUMENTS, f"the arguments are over {_ARGUMENT_CHARACTERS} characters")
    return await run_call(item.files, item.entry_point, arguments, limits=_LIMITS)
