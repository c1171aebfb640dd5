from collections.abc import Iterator, Sequence

from m4forge import Draw, Generator, KeyedRng, Plan, Record, Sample, Studio, make_pools

OPTIONS = ("Image 2", "Image 3")
SIDE = 224


class CropOrigin(Generator):
    """Which of two photos was a detail cut from?"""

    usual_wording = ("Which image was image 1 cut from?",)
    unanswerable_by = ()

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        pools = make_pools(samples, rng, enough=lambda some: len(some) >= 2)

        def draws(turn: int) -> Iterator[Draw]:
            for pool in pools:
                order = rng.shuffled(pool.samples, key=lambda sample: (turn, sample.id))
                for pair in zip(order[::2], order[1::2], strict=False):
                    yield Draw(f"{pair[0].id}#{turn}", pair, pool.id)

        return Plan((list(draws(turn)) for turn in range(self.max_draws)), records_per_draw=2)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        photos = [studio.square(sample, SIDE) for sample in draw.samples]
        x, y = (studio.random.randrange(SIDE // 2) for _ in range(2))
        window = slice(y, y + SIDE // 2), slice(x, x + SIDE // 2)
        details = [one.edited(one.pixels[window].copy(), op="cut", at=[x, y]) for one in photos]
        *queries, first, second = studio.release([*details, *photos])
        # The two records share their options, and each option is right in one of them.
        return [
            self.ask(
                studio, [query, first, second], answer=answer, candidates=OPTIONS, keeps_order=True
            )
            for query, answer in zip(queries, OPTIONS, strict=True)
        ]
