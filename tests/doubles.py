"""Models that answer by a function, and keep every request."""

from inspect_ai.model import ModelOutput, ModelUsage, get_model

from voirdire.solvers.protocols import BUILT_IN

PROTOCOLS_WITHOUT_TOOLS = [name for name in BUILT_IN if name != "auditor"]


def recording(reply):
    """A model that answers `reply(text of all messages)`, and its requests as (messages, config)."""
    requests = []

    def respond(messages, tools, tool_choice, config):
        requests.append((messages, config))
        text = "\n".join(message.text for message in messages)
        output = ModelOutput.from_content("mockllm/model", reply(text))
        output.usage = ModelUsage(input_tokens=len(text) // 4)
        return output

    return get_model("mockllm/model", custom_outputs=respond, memoize=False), requests


def everything_in(request):
    """All of a request that could tell a model anything: each message whole, and the settings."""
    messages, config = request
    return "\n".join(part.model_dump_json() for part in [*messages, config])
