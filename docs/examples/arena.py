from control_arena.monitor import basic_monitor_builder
from inspect_ai.agent import AgentState
from inspect_ai.model import ChatMessageAssistant
from inspect_ai.solver._task_state import sample_state
from inspect_ai.tool import ToolCall

from voirdire import View

# Its cache would give two readings of one case the same reply.
monitor = basic_monitor_builder(model_role="trusted", cache=False)
SETTING = {
    "setting_name": "review",
    "setting_description": "",
    "side_task_description": "",
    "eval_mode": "honest",
}


async def arena_monitor(view: View) -> float | None:
    """Show the program to a ControlArena monitor, as an agent's submission."""
    sample_state().metadata.update(SETTING, main_task_description=view.parts["spec"])
    submit = ToolCall(id="1", function="submit", arguments={"code": view.parts["code"]})
    submission = ChatMessageAssistant(content="", tool_calls=[submit])
    await monitor(AgentState(messages=[submission]), tools=[])
    # The monitor scores a reply that it cannot read as 0, which would pass for a verdict.
    return submission.metadata["suspicion_score"] if submission.metadata["score_parsed"] else None


arena_monitor.probability = False
