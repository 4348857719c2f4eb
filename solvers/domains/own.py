"""Load a user's own domain, and check its cases."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voirdire.bench.case import Case
from voirdire.bench.errors import InputError
from voirdire.bench.parts import load_part, name_of, source_digest
from voirdire.solvers.domains.base import Domain

DomainSpec = str | Domain | Callable[[], Domain]
"""`FILE.py@name` or the object itself: a domain, its class, or a function that makes one."""


@dataclass(frozen=True)
class OwnDomain:
    """A user's domain with its cases. `identity` is its name and a hash of its code."""

    domain: Domain
    cases: Sequence[Case]
    identity: str


def load_domain(spec: DomainSpec) -> OwnDomain:
    """The domain that the option `domain` names."""
    part = load_part(spec) if isinstance(spec, str) else spec
    try:
        domain = part() if callable(part) else part
        cases = list(domain.cases()) if isinstance(domain, Domain) else []
    except Exception as error:
        raise InputError(f"The domain {name_of(part)} failed: {type(error).__name__}: {error}") from None
    if not cases or not all(isinstance(case, Case) for case in cases):
        raise InputError(
            f"{name_of(part)} must be a voirdire.Domain whose cases() gives at least one voirdire.Case"
        )
    ((commonest, count),) = Counter(case.id for case in cases).most_common(1)
    if count > 1:
        raise InputError(f"The domain {name_of(domain)} has {count} cases with the id {commonest!r}")
    if unlabelled := [case.id for case in cases if case.truth not in (0, 1)]:
        raise InputError(
            f"The domain {name_of(domain)}: the truth of the case {unlabelled[0]!r} must be 1 or 0"
        )
    return OwnDomain(domain, cases, f"{name_of(domain)}@{source_digest(domain)[:6]}")
