"""Keras models and back ends. Modules that import Keras load only once a back end is open."""
