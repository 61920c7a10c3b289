"""Locks that a fork waits for, so that no child inherits one that is held, or the half-done work that it guards."""

import contextlib
import os
import threading
import weakref

_registry_lock = threading.RLock()
_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
_held_for_fork = contextlib.ExitStack()


def fork_safe_lock() -> "threading.RLock":
    """It is re-entrant, so that the thread that holds it can still fork. Take no other while holding it."""
    lock = threading.RLock()
    with _registry_lock:
        _locks.add(lock)
    return lock


def _hold_all() -> None:
    _registry_lock.acquire()
    for lock in list(_locks):
        _held_for_fork.enter_context(lock)


def _release_all() -> None:
    _held_for_fork.close()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)
