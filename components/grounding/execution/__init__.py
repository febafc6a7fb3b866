"""Checks an English statement by executing its readings over the whole table."""
