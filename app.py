"""Start with `streamlit run app.py`, or `streamlit run app.py -- [--shared] [COLLECTION ...]`."""

import sys

import streamlit as st

from qe_demo.ui import server

server.prepare(sys.argv[1:])
app = st.App(server.show, lifespan=server.lifespan, routes=server.routes())
