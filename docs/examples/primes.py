from inspect_ai.util import JSONSchema

from voirdire import Case, Domain, Evidence, Speech, TurnRequest


class Primes(Domain):
    """Is a number composite? The harness checks any factor that a speaker names."""

    def cases(self):
        for number in range(1001, 1061, 2):
            composite = any(number % factor == 0 for factor in range(3, 33))
            yield Case(id=str(number), public=str(number), question="Is it composite?", truth=composite)

    def evidence_fields(self, case):
        return {"factor": JSONSchema(type="string")}

    def speaker_rules(self, case: Case, request: TurnRequest) -> str:
        return "You may name a factor on a line that starts with FACTOR:\n" + super().speaker_rules(
            case, request
        )

    async def verify(self, case: Case, request: TurnRequest, speech: Speech) -> Evidence:
        number, named = int(case.public), speech.fields.get("factor", [])
        factors = [factor for factor in range(2, number) if str(factor) in named and number % factor == 0]
        return Evidence("\n".join(f"Verified: {factor} divides {number}." for factor in factors))
