"""What is kept for one visitor, and seen by no other."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

T = TypeVar("T")


def remembered(slot: str, key: object, make: Callable[[], T]) -> T:
    """A cache of one value, since most clicks change little."""
    if slot not in st.session_state or st.session_state[slot][0] != key:
        st.session_state[slot] = key, make()
    return st.session_state[slot][1]
