"""Test-time search: a policy's candidates, their step scores, and the methods that select one."""
