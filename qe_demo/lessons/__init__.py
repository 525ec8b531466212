"""Small scenes, searched by the real code, that each make one point."""
