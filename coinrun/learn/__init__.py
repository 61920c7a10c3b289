"""Networks, PPO, evaluation and MPI. Modules that import Keras load only once a back end is open."""
