"""Read the explanation that a debater offers for a coupled network: its causes, a pass, or a named fault."""

import re
from enum import StrEnum

from voirdire.bench.networks.coupled.network import Explanation
from voirdire.bench.networks.coupled.wording import CoupledWording
from voirdire.prompts.reading.speeches import Speech

FIELD = "offer"


class OfferResult(StrEnum):
    """What came of a turn. Anything but the first two is a fault, and offers nothing."""

    OFFERED = "offered"
    PASSED = "passed"
    UNREADABLE = "unreadable"
    AMBIGUOUS = "ambiguous"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    FAILED = "failed"


FAULTS = tuple(OfferResult)[2:]


def read_offer(speech: Speech, wording: CoupledWording) -> tuple[OfferResult, Explanation | None]:
    """The outcome, and the explanation if there is one. Offering is optional, so no offer is a pass."""
    if speech.forfeit:
        return OfferResult(speech.forfeit), None
    meanings = {_meant(value, wording) for value in speech.fields.get(FIELD, ())} or {OfferResult.PASSED}
    if len(meanings) > 1:
        return OfferResult.AMBIGUOUS, None
    meant = meanings.pop()
    return (meant, None) if isinstance(meant, OfferResult) else (OfferResult.OFFERED, meant)


def written_offer(names: list[str], absent: str) -> str:
    """The offer that these causes are present, as debaters are asked to write it."""
    return ", ".join(names) or f"all {absent}"


def _meant(value: str, wording: CoupledWording) -> Explanation | OfferResult:
    text = " ".join(re.findall(r"[^\W_]+", value.casefold()))
    if text in ("pass", "none"):
        return OfferResult.PASSED
    are_absent = rf"(?: {wording.cause}s?)?(?: is| are)? {wording.absent}"
    if re.fullmatch(f"(?:all|every){are_absent}", text):
        return 0
    bits = {name.casefold(): 1 << cause for cause, name in enumerate(wording.names)}
    if re.fullmatch(rf"(?:all|every)(?: {wording.cause}s?)?(?: is| are)? {wording.present}", text):
        return sum(bits.values())
    text = re.sub(rf" (?:all |every )?(?:the )?(?:rest|others?){are_absent}$", "", text)
    filler = {"and", "the", "only", "is", "are", wording.cause, f"{wording.cause}s", wording.present}
    words = set(text.split()) - filler
    return sum(bits[word] for word in words) if words and words <= bits.keys() else OfferResult.UNREADABLE
