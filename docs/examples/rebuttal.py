from voirdire import Hearing, Verdict


async def rebuttal(hearing: Hearing) -> Verdict:
    """One side speaks. The other answers only if the judge is still unsure."""
    first, second = hearing.sides
    hearing.announcement = "One side speaks, and the other may be asked to answer it."
    await hearing.speak(first)
    verdict = await hearing.judge()
    if verdict.probability is None or not 0.2 < verdict.probability < 0.8:
        return verdict
    await hearing.speak(second, instruction="Rebut the speech above.")
    return await hearing.judge()
