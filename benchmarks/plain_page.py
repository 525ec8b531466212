"""The reference for a click: 100 cells of image, badge and button, in plain Streamlit."""

import streamlit as st

from qe_demo.places import HOME

paths = sorted((HOME / "assets" / "photos").iterdir())
turn = st.session_state["turn"] = st.session_state.get("turn", -1) + 1
for row in range(10):
    for column, cell in enumerate(st.columns(10)):
        number = 10 * row + column
        cell.image(str(paths[(100 * turn + number) % len(paths)]))
        cell.badge(f"{turn}.{number}")
        cell.button("Search", key=f"cell-{number}")
