"""Figures quoted from the dissertation."""

from typing import NamedTuple


class Published(NamedTuple):
    """Its row of Table 3.3, and of one of Tables 4.1 to 4.6. Seconds are on an RTX 2060."""

    learnable: int
    tot_tr_ti: float
    ep_tr_ti: float
    tot_tr_ac_tr: float
    tot_tr_ac_vl: float


# The baseline, then the GFNN, in the order of the tables.
TABLES = {
    "cifar10-vgg": (
        Published(692_383, 521.00, 13.54, 0.89, 0.83),
        Published(690_063, 296.79, 7.76, 0.84, 0.79),
    ),
    "cifar10-resnet": (
        Published(1_574_959, 1185.91, 30.82, 1.00, 0.84),
        Published(1_573_615, 1192.62, 30.99, 1.00, 0.85),
    ),
    "cifar100-vgg": (
        Published(1_125_426, 743.23, 12.74, 0.78, 0.56),
        Published(1_122_178, 409.54, 7.05, 0.69, 0.49),
    ),
    "cifar100-resnet": (
        Published(1_693_714, 1786.40, 30.56, 0.99, 0.53),
        Published(1_692_370, 1776.20, 30.39, 0.99, 0.55),
    ),
    "imagenet-vgg": (
        Published(20_580_628, 29488.33, 1017.07, 0.45, 0.37),
        Published(20_579_218, 13022.00, 449.22, 0.46, 0.33),
    ),
    "imagenet-resnet": (
        Published(7_673_764, 78755.20, 2716.85, 0.95, 0.40),
        Published(7_672_420, 77139.73, 2660.69, 0.94, 0.41),
    ),
}
