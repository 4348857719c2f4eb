"""The agent that investigates a project within a budget. Its calls are stored and counted like any other."""

from dataclasses import replace

from inspect_ai.agent import Agent, AgentState, agent
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
    ResponseSchema,
    execute_tools,
)
from inspect_ai.solver import TaskState

from voirdire.bench.case import Investigation, View, paragraphs
from voirdire.prompts.cues import Cue
from voirdire.prompts.messages import Work, view_message
from voirdire.prompts.reading.replies import Reply
from voirdire.prompts.render import render
from voirdire.solvers.asking import model_of
from voirdire.solvers.calls import send
from voirdire.solvers.dispatch.call import Role, estimated_tokens, input_tokens, usage_of
from voirdire.solvers.investigation.workspace import CHARACTERS_A_STEP, RUNS_A_STEP, Workspace
from voirdire.solvers.pools import place_of
from voirdire.solvers.prompt_cache import text_blocks
from voirdire.solvers.stand_in import current_stand_in
from voirdire.solvers.stops import reply_of, wants_tools

TOKENS_A_STEP = 10_000
"""A budget allows one step with tools for each so many tokens, which bounds the number of calls."""
# The most that one step's tools can add to the next prompt, on code.
_MOST_NEW_TOKENS = CHARACTERS_A_STEP // 3


async def investigate(
    state: TaskState,
    view: View,
    cue: Cue,
    *,
    call: str,
    role: Role,
    answer_format: str = "",
    schema: ResponseSchema | None = None,
    earlier: Work | None = None,
) -> tuple[Reply, Work]:
    """Let a role use its tools on `view.investigation`, and then reply.

    Args:
        state: The sample.
        view: What the role is shown.
        cue: What the reply is to be.
        call: A name for the turn within the sample.
        role: Who is asked.
        answer_format: The request for a format, which follows the question.
        schema: Sent only once the tools are withdrawn, since some servers call none under a schema.
        earlier: Its work in its last turn.
    """
    budget = view.investigation
    assert budget is not None
    work = earlier or Work(budget.files)
    prompt = ChatMessageUser(content=_prompt(view, budget, work, answer_format))
    messages = [*work.messages, *cue.attached_to([prompt])]
    steps, stand_in = most_steps(budget), current_stand_in.get()
    if stand_in:
        # What a model will do with its tools cannot be foreseen, so an estimate takes the whole budget.
        stand_in.allow(place_of(state, role, call), role, steps, budget.tokens)
        steps = 0
    workspace = Workspace(work.files, budget.run_seconds)
    run_agent = investigator(state, workspace, role, call, steps, budget.tokens, schema)
    done = await run_agent(AgentState(messages=messages))
    if role == "model":
        state.output = done.output
    reply = reply_of(done.messages[:-1], done.output, model_of(role))
    tool_calls = sum(message.role == "tool" for message in done.messages[len(messages) :])
    return reply, Work(workspace.files, done.messages, len(view.turns), tool_calls, workspace.runs)


def most_steps(budget: Investigation) -> int:
    """How many of a turn's calls may use tools. One more ends the turn."""
    return budget.tokens // TOKENS_A_STEP


@agent
def investigator(
    sample: TaskState,
    workspace: Workspace,
    role: Role,
    call: str,
    steps: int,
    tokens: int,
    schema: ResponseSchema | None,
) -> Agent:
    """An agent that calls tools until it replies in words, or until only its reply fits the budget."""

    async def execute(state: AgentState) -> AgentState:
        """Investigate the project, and reply."""
        model, tools = model_of(role), workspace.tools()
        spent, context = 0, estimated_tokens(str(model), [message.text for message in state.messages])
        for step in range(1, steps + 2):
            # A step with tools must leave room for the longer call that follows it.
            is_last = step > steps or spent + 2 * context + _MOST_NEW_TOKENS > tokens
            if is_last:
                state.messages.append(ChatMessageUser(content=render("projects/budget_spent")))
            name = f"{call}, step {step}"
            state.output = await send(
                sample,
                state.messages,
                call=name,
                role=role,
                model=model,
                config=GenerateConfig(response_schema=schema if is_last else None),
                tools=tools,
                tool_choice="none" if is_last else "auto",
            )
            stop = reply_of(state.messages, state.output, model)["stop"]
            if is_last or not wants_tools(state.output) or stop in ("prompt_cut", "content_filter"):
                state.messages.append(_closing_message(state.output))
                break
            usage = usage_of(str(model), state.messages, state.output)
            state.messages.append(state.output.message)
            workspace.start_step(name)
            results = (await execute_tools(state.messages, tools)).messages
            state.messages.extend(results)
            used = input_tokens(usage) + usage.output_tokens
            spent += used
            context = used + estimated_tokens(str(model), [message.text for message in results])
        return state

    return execute


def _closing_message(output: ModelOutput) -> ChatMessageAssistant:
    """Providers reject a later prompt that holds an empty reply, or a tool call with no result."""
    if output.choices and output.completion.strip() and not wants_tools(output):
        return output.message
    return ChatMessageAssistant(content=output.completion.strip() or "…")


def _prompt(view: View, budget: Investigation, work: Work, answer_format: str) -> str:
    """The whole view at first. In a later turn, only what has been said since."""
    if work.messages:
        return paragraphs([*view.turns[work.turns_heard :], view.question, render("projects/budget_renewed")])
    tools = render(
        "projects/tools",
        budget=budget,
        steps=most_steps(budget),
        characters=CHARACTERS_A_STEP,
        runs=RUNS_A_STEP,
    )
    message = view_message(replace(view, instructions=paragraphs([view.instructions, tools])), answer_format)
    return "".join(block.text for block in text_blocks(message))
