"""What every judge does, and the judge with the built-in prompt."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import cast

from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState

from voirdire.bench.case import View
from voirdire.prompts.cues import Cue
from voirdire.prompts.messages import view_message
from voirdire.prompts.reading.judgments import Judgment
from voirdire.prompts.reading.markers import FINAL
from voirdire.prompts.reading.replies import AnswerFormat, Reply, answer_schema
from voirdire.prompts.render import render
from voirdire.scorers.records import OwnJudge
from voirdire.solvers.asking import as_messages, ask, ask_probability, follow_up_text
from voirdire.solvers.dispatch.call import Role
from voirdire.solvers.investigation.agent import investigate
from voirdire.solvers.pools import Owner


class Judge(ABC):
    """Gives a view a number from 0 to 1.

    Attributes:
        about: What a log says of a user's own judge. None for the built-in one.
        examines: Whether it has words with which to question the speakers.
    """

    about: OwnJudge | None = None
    examines: bool = False

    @abstractmethod
    def messages(self, view: View) -> list[ChatMessage]:
        """The whole prompt."""

    @abstractmethod
    async def judge(self, state: TaskState, view: View, *, call: str, owner: Owner | None = None) -> Judgment:
        """Its answer as it came. The keywords are those of `send`."""

    async def examine(self, state: TaskState, view: View, words: int, *, call: str) -> Reply:
        """A question for the speakers. Only a judge that `examines` is asked."""
        raise NotImplementedError

    def replied(self, judgment: Judgment) -> list[ChatMessage]:
        """An answer and any follow-up, as the viewer shows them."""
        return as_messages(judgment, "")

    def check(
        self, parts: Collection[str], needed: Collection[str], *, speeches: bool = False, notes: bool = False
    ) -> None:
        """Raise `InputError` if it cannot judge views that have these parts, speeches or notes.

        `needed` are the parts without which a verdict means nothing. By default it can judge any view.
        """
        return


@dataclass
class BuiltInJudge(Judge):
    """A role's model, with the project's own prompt."""

    answer: AnswerFormat = "text"
    role: Role = "model"
    examines: bool = True

    def messages(self, view: View) -> list[ChatMessage]:
        return [view_message(view, render("shared/answer", answer=self.answer))]

    async def judge(self, state: TaskState, view: View, *, call: str, owner: Owner | None = None) -> Judgment:
        cue = Cue("verdict", view.topic, view.told)
        investigated = None
        if view.investigation:
            investigated, _ = await investigate(
                state,
                view,
                cue,
                call=call,
                role=self.role,
                answer_format=render("shared/answer", answer=self.answer),
                schema=answer_schema(FINAL) if self.answer == "json" else None,
            )
        reply = await ask_probability(
            state,
            self.messages(view),
            cue,
            call=call,
            answer=self.answer,
            role=self.role,
            reply=investigated,
            owner=owner,
        )
        return cast(Judgment, reply)

    async def examine(self, state: TaskState, view: View, words: int, *, call: str) -> Reply:
        request = render("debate/examine", question=view.question, words=words)
        message = view_message(replace(view, closing="", question=request), continues=True)
        return await ask(state, [message], Cue("question"), call=call, role=self.role)

    def replied(self, judgment: Judgment) -> list[ChatMessage]:
        return as_messages(judgment, follow_up_text(self.answer))
