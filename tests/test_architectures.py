import keras
import pytest

from tests.networks import shapes_only
from training.becker import published
from training.becker.profiles import PROFILES
from training.becker.ranking import correlations, rank
from training.networks.architectures import ARCHITECTURES
from training.networks.costs import costs

PARAMETERS = {
    "ALN": 37_302_980,
    "ATL": 1_385_988,
    "VGG": 201_384_644,
    "CN4": 45_022_168,
    "CN8": 42_646_184,
    "CXP": 3_415_944,
    "1stC": 51_655_412,
    "FR-D": 479_952,
    "H": 261_009,
    "MCRG": 213_916,
    "RGZ": 5_283_444,
    "CNs": 37_460,
    "TLS": 71_905_988,
}


@pytest.mark.parametrize("key", ARCHITECTURES)
def test_parameter_counts(key):
    with shapes_only():
        network = ARCHITECTURES[key].build()
    layers = [x for x in network.layers if not isinstance(x, keras.layers.BatchNormalization)]
    assert network.output_shape == (None, 4)
    assert sum(layer.count_params() for layer in layers) == PARAMETERS[key]
    assert costs(ARCHITECTURES[key]).parameters == PARAMETERS[key]


@pytest.mark.parametrize("key", sorted(set(ARCHITECTURES) - {"CN4"}))
def test_receptive_fields_strides_and_flops_are_table_a1s(key):
    ours = costs(ARCHITECTURES[key])
    theirs = published.TABLES[key]
    assert ours.receptive_field == theirs["receptive_field"]
    # The paper prints 26 for RGZ, whose strides are 3, 2, 3 and 2.
    assert ours.effective_stride == (36 if key == "RGZ" else theirs["effective_stride"])
    assert ours.flops == pytest.approx(theirs["flops"], rel=0.06)


@pytest.mark.parametrize("profile", PROFILES.values(), ids=list(PROFILES))
def test_every_crop_leaves_something_for_the_dense_layers(profile):
    assert all(
        costs(architecture, profile.budget(key, "murg").side).dense_flops
        for key, architecture in ARCHITECTURES.items()
    )


def test_table_9_follows_from_tables_a1_and_a2():
    ranks = rank(published.TABLES)
    assert list(ranks)[:5] == ["CXP", "RGZ", "MCRG", "CN8", "VGG"]
    for key, ours in ranks.items():
        assert ours == {name: published.TABLES[key][name] for name in ours}


def test_the_papers_correlations_follow_from_its_tables():
    tables = published.TABLES | {"RGZ": published.TABLES["RGZ"] | {"effective_stride": 36}}
    assert correlations(tables) == pytest.approx(published.CORRELATIONS, abs=0.01)
