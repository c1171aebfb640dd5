"""A task that can be told to leak, or to make invalid items."""

from m4forge import Generator


class Planted(Generator):
    usual_wording = ("Which?",)

    leak: float = 0
    """The share of the items whose longest option is made the right one."""
    invalid: float = 0

    def make(self, draw, studio):
        random = studio.random
        options = [
            "".join(random.choices("bcdfg", k=size)) for size in random.sample(range(4, 30), 4)
        ]
        answer = max(options, key=len) if random.random() < self.leak else random.choice(options)
        if random.random() < self.invalid:
            options[options.index(answer) - 1] = answer.upper()
        view = studio.view(draw.samples[0])
        pictures = studio.release([view, view])
        return [self.ask(studio, pictures, answer=answer, candidates=options)]
