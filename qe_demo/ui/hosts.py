"""Who can reach the app."""

import ipaddress

import streamlit as st


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_shared() -> bool:
    """Visitors to a shared app cannot browse, index or download on the server."""
    return not is_loopback(st.get_option("server.address"))
