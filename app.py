"""Start with `streamlit run app.py`, or `streamlit run app.py -- COLLECTION ...`."""

from qe_demo.ui.main import main

main()
