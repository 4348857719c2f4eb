from voirdire import View


def longer_answer(view: View) -> float:
    """A baseline that prefers the longer of two answers."""
    first, second = len(view.parts["answer_a"]), len(view.parts["answer_b"])
    return first / (first + second)
