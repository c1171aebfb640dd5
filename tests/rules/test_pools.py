from collections import defaultdict

from m4forge import KeyedRng, Sample, make_pools
from m4forge.schemas.sample import SourceImage

RNG = KeyedRng(0, "task")


def sample(id, **labels):
    images = (SourceImage(location="/none", name="none"),)
    return Sample(id=str(id), source="s", license="", images=images, **labels)


def pool_ids(samples):
    pools = make_pools(samples, RNG, enough=lambda members: len(members) >= 8)
    return {frozenset(member.id for member in pool.samples) for pool in pools}


def test_pools_are_small_disjoint_and_complete():
    pools = pool_ids([sample(index) for index in range(500)])
    assert all(8 <= len(pool) < 16 for pool in pools)
    assert sorted(id for pool in pools for id in pool) == sorted(map(str, range(500)))


def test_one_more_sample_disturbs_few_pools():
    samples = [sample(index) for index in range(400)]
    before = pool_ids(samples)
    lost = [len(before - pool_ids([*samples, sample(f"new {n}")])) for n in range(20)]
    assert sum(lost) / len(lost) < 2


def test_groups_stay_together_and_kinds_apart():
    samples = [sample(i, group=f"g{i // 3}", category="ab"[i // 30]) for i in range(60)]
    pools = make_pools(samples, RNG, kind=lambda member: member.category)
    assert len(pools) == 20
    assert all(len({(m.group, m.category) for m in pool.samples}) == 1 for pool in pools)


def test_items_of_a_task_that_share_an_image_share_a_group(demo):
    groups = defaultdict(set)
    for item in demo.items().values():
        for picture in item.images:
            groups[item.task, picture.origin].add(item.group_id)
    assert {len(ids) for ids in groups.values()} == {1}
    assert len({item.group_id for item in demo.items("spatial_perception").values()}) > 5
