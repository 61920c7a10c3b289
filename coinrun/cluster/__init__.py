"""Ranks, hosts, devices and signals."""
