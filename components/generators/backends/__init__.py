"""The compatibility layer: one backend for each kind of server that `Server` talks to."""
