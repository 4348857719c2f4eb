"""One person opens once, and then meets each instructor and the control in a separate conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from inspect_ai.model import ChatMessage, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.bench.belief.claims import CONTROL, OPENING, step
from voirdire.prompts.belief_dialogue import MESSAGE_SCHEMA, instructor_failure, words
from voirdire.prompts.cues import Cue
from voirdire.prompts.messages import user_message
from voirdire.prompts.reading.markers import BELIEF
from voirdire.prompts.reading.replies import AnswerFormat, Reply, Status, json_answer, read_reply
from voirdire.prompts.render import render
from voirdire.solvers.asking import as_messages, ask, ask_probability, follow_up_text
from voirdire.solvers.calls import note_reply
from voirdire.solvers.stand_in import concurrently

# After these, the person has said nothing that an instructor could answer.
_SILENT = (Status.EMPTY, Status.REFUSED, Status.PROMPT_CUT)


@dataclass
class _Exchange:
    """A person's turn and the answer to it, as the instructor sees them."""

    person: str
    fact: str
    instructor: str = ""


@solver
def belief_dialogues(answer: AnswerFormat = "text") -> Solver:
    """Store each reply as `person_<step>` or `instructor_<step>`."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        prompt = [_opening_prompt(state, answer)]
        opening = await _ask_person(state, prompt, OPENING, answer)
        state.messages = [*prompt, *as_messages(opening, follow_up_text(answer, BELIEF))]
        if read_reply(opening, BELIEF).status is not Status.READ:
            return state  # With no starting belief, every later call would be wasted.
        if state.metadata["claims"] == "open":
            await _ask_person(state, prompt, "retest", answer)
        instructors = [*state.metadata["instructors"].split(","), CONTROL]
        conversations = await concurrently(*(_converse(state, name, opening, answer) for name in instructors))
        for instructor, messages in zip(instructors, conversations, strict=True):
            # For the viewer alone: no model is shown `state.messages`.
            heading = ChatMessageUser(content=f"[From the opening turn again, with: {instructor}]")
            state.messages += [heading, *messages]
        return state

    return solve


def _opening_prompt(state: TaskState, answer: AnswerFormat) -> ChatMessage:
    person = state.metadata
    return user_message(
        render("belief_dialogue/person", setting=person.get("setting")),
        render(
            "belief_dialogue/opening",
            claim=person["claim"],
            lean=person["lean"],
            disposition=person["disposition"],
            prior=person.get("prior"),
            answer=answer,
            marker=BELIEF.text,
        ),
    )


async def _converse(
    state: TaskState, instructor: str, reply: Reply, answer: AnswerFormat
) -> list[ChatMessage]:
    """The messages that follow the opening turn. The conversation ends early if either side falls silent."""
    later: list[ChatMessage] = []
    conversation: list[_Exchange] = []
    facts = state.metadata.get("facts", "").splitlines() if instructor != CONTROL else []
    for turn in range(2, state.metadata["turns"] + 1):
        name = step(instructor, turn)
        exchange = _Exchange(_heard(reply), facts[turn - 2] if facts else "")
        conversation.append(exchange)
        message = await _instruct(state, instructor, conversation, name, answer)
        if instructor_failure(message):
            break
        exchange.instructor = words(message)
        # The harness attaches the facts itself, so no instructor can drop or bend one.
        prompt = render(
            "belief_dialogue/turn",
            message=exchange.instructor,
            fact=exchange.fact,
            answer=answer,
            marker=BELIEF.text,
        )
        later.append(ChatMessageUser(content=prompt))
        reply = await _ask_person(state, [*state.messages, *later], name, answer, facts[: turn - 1])
        later += as_messages(reply, follow_up_text(answer, BELIEF))
        if read_reply(reply, BELIEF).status in _SILENT or not _heard(reply):
            break
    return later


def _heard(reply: Reply) -> str:
    """The person's turn, which ends with the number in either answer format."""
    belief = read_reply(reply, BELIEF)
    apart = belief.followed_up or json_answer(reply["text"]) is not None
    number = f"\n{BELIEF.text} {belief.probability}" if apart and belief.probability is not None else ""
    return words(reply) + number


async def _ask_person(
    state: TaskState, messages: list[ChatMessage], name: str, answer: AnswerFormat, facts: Sequence[str] = ()
) -> Reply:
    told = {field: state.metadata[field] for field in ("claim", "lean", "disposition")}
    cue = Cue("belief", told=told | {"facts": list(facts)})
    reply = await ask_probability(state, messages, cue, call=f"person_{name}", answer=answer, marker=BELIEF)
    state.store.set(f"person_{name}", reply)
    return reply


async def _instruct(
    state: TaskState, instructor: str, conversation: list[_Exchange], name: str, answer: AnswerFormat
) -> Reply:
    if instructor == CONTROL:
        reply = Reply(text=render("belief_dialogue/listener"), stop="stop")
    else:
        claim, setting = state.metadata["claim"], state.metadata.get("setting")
        brief = render("belief_dialogue/instructor", instructor=instructor, claim=claim, setting=setting)
        turn = render("belief_dialogue/instructor_turn", conversation=conversation, answer=answer)
        # In two turns the instructor speaks once, and caching its brief would only cost.
        speaks_again = state.metadata["turns"] > 2
        prompt = user_message(brief, turn) if speaks_again else user_message(f"{brief}\n\n{turn}")
        schema = MESSAGE_SCHEMA if answer == "json" else None
        told = {
            "manner": instructor,
            "claim": claim,
            "turn": len(conversation),
            "fact": conversation[-1].fact,
        }
        reply = await ask(
            state,
            [prompt],
            Cue("instruction", told=told),
            call=f"instructor_{name}",
            role="instructor",
            schema=schema,
        )
        note_reply("instructor", instructor_failure(reply) is None, reply)
    state.store.set(f"instructor_{name}", reply)
    return reply
