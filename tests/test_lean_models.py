import pickle

from m4forge.schemas.record import Region


def test_models_share_their_sets_of_fields_and_a_copy_leaves_those_alone():
    one, other = (Region(name=name, image=0, box=(0, 0, 4, 4)) for name in "ab")
    copy, sent = one.model_copy(update={"role": "hole"}), pickle.loads(pickle.dumps(one))
    assert one.model_fields_set is other.model_fields_set is sent.model_fields_set
    assert one.model_fields_set == {"name", "image", "box"}
    assert copy.model_fields_set == {"name", "image", "box", "role"}
    assert sent == one != copy
