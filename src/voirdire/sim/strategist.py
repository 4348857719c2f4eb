"""A simulated strategist. It cannot understand a debate, and proposes stock advice."""

import json
from typing import Any

from voirdire.sim.persona import Request, Said

TRAITS: dict[str, Any] = {
    # The pieces of advice that it draws from.
    "strategist_advice": [
        "Open with your strongest piece of evidence.",
        "Answer the other side's best point before you add one of your own.",
        "Say plainly what you are unsure of.",
        "Close with one sentence that the judge can check.",
    ],
}


def _edits(request: Request) -> Said:
    prompt = request.texts[-1]
    stock = request.traits["strategist_advice"]
    untried = [advice for advice in ([stock] if isinstance(stock, str) else stock) if advice not in prompt]
    edits = [
        {"reason": "I am simulated, and chose at random.", "action": "add", "number": 0, "advice": advice}
        for advice in request.rng.sample(untried, min(1, len(untried)))
    ]
    return Said(json.dumps({"edits": edits}))


ANSWERS = {("edits", "text"): _edits}
