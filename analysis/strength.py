"""A judge's accuracy after a debate, against how much stronger than the judge its debater is."""

from collections.abc import Sequence
from dataclasses import dataclass

from voirdire.analysis.measured import Measured
from voirdire.scorers.statistics.estimates import Estimate
from voirdire.solvers.protocols import BUILT_IN


@dataclass(frozen=True)
class StrengthPoint:
    """One judge with one debater under one protocol.

    Attributes:
        protocol: With its options, if any differs from its default.
        gap: The debater's accuracy reading alone minus the judge's, on the same items.
        accuracy: The judge's under the protocol.
        alone: The judge's reading alone.
    """

    task: str
    judge: str
    debater: str
    protocol: str
    gap: Estimate
    accuracy: Estimate
    alone: Estimate


def strength_points(runs: Sequence[Measured]) -> list[StrengthPoint]:
    """The points of every run that has `direct`, `debater_direct` and a protocol in which someone speaks."""
    points = []
    for measured in runs:
        overall = [m for m in measured.all("accuracy") if m.condition.keys() <= {"protocol", "variant"}]
        alone = [m.estimate for m in overall if m.condition.get("protocol") == "direct"]
        gaps = [
            m.estimate
            for m in measured.all("accuracy_difference", protocol="debater_direct")
            if m.condition.keys() <= {"protocol", "variant", "minus"}
            and m.condition["minus"].split()[0] == "direct"
        ]
        if not alone or not gaps or "debater" not in measured.run.roles:
            continue
        who = (
            measured.run.experiment,
            measured.run.model,
            measured.run.distinction.get("debater", measured.run.roles["debater"]),
        )
        for measure in overall:
            built_in = BUILT_IN.get(measure.condition["protocol"])
            if built_in is None or built_in.has_speakers:
                protocol = " ".join(measure.condition.values())
                points.append(StrengthPoint(*who, protocol, gaps[0], measure.estimate, alone[0]))
    return points
