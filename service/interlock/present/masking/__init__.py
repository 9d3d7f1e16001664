"""Hiding secrets from storage, logs and screens, without hiding what a call does.

A mask covers a literal value only. Where hiding a value could conceal a program or its target, the
reviewer's need to see it wins. What counts as a secret is data, in `shapes`, `names`, `forms` and `programs`.
"""

from interlock.present.masking.call import MaskedCall, mask, masked_call
from interlock.present.masking.secret import MASK

__all__ = ["MASK", "MaskedCall", "mask", "masked_call"]
