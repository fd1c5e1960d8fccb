"""Signing in: an account, its session, and the requests that start one."""
