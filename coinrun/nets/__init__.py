"""Keras models, back ends and agents. Modules that import Keras load only once a back end is open."""
