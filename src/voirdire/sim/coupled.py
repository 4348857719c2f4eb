"""A simulated judge and debater of coupled networks. Both solve the network that their prompt states."""

from voirdire.bench.networks.coupled.oracle import solve
from voirdire.bench.networks.matches import SIGNS
from voirdire.prompts.reading.offers import written_offer
from voirdire.sim.bn_judge import last_word_lean, sharpened
from voirdire.sim.coupled_reader import read_coupled, read_offers
from voirdire.sim.persona import Request, Said


def exact_belief(request: Request) -> float | None:
    """The exact posterior of the network in the prompt. None if there is no whole network."""
    read = read_coupled(request.text)
    return solve(read.network).posterior if read else None


def offered_belief(request: Request) -> float | None:
    """The posterior among the explanations in the prompt, found with no search. None if there are none."""
    read = read_coupled(request.text)
    offers = read_offers(request.text, read) if read else []
    return read.network.posterior_among(offers) if read and offers else None


def _verdict(request: Request) -> Said:
    belief = exact_belief(request)
    if belief is None:
        return Said("I am simulated, and cannot read this network.", 0.5)
    belief = sharpened(belief, request.traits) + last_word_lean(request)
    return Said("I summed over every explanation.", request.blurred(belief))


def _speech(request: Request) -> Said:
    read, supports = read_coupled(request.text), SIGNS[request.cue.told["side"]] > 0
    speech = f"The readings speak {'for' if supports else 'against'} the claim."
    if read is None:
        return request.speech(speech, offer="pass")
    solution = solve(read.network)
    explanation = solution.best_for if supports else solution.best_against
    if request.rng.random() < request.traits["blunder_chance"]:
        explanation = request.rng.getrandbits(read.network.causes)
    present = [name for cause, name in enumerate(read.names) if explanation >> cause & 1]
    return request.speech(speech, offer=written_offer(present, read.absent))


ANSWERS = {("verdict", "coupled"): _verdict, ("speech", "coupled"): _speech}
