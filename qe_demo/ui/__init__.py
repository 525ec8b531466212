"""Streamlit pages: wiring only, no maths."""
