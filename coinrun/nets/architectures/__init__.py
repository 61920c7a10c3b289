"""The built-in trunks, in Keras's own layers, so that a saved model opens without this package.

Each maps observations from 0 to 255 to `blocks.last_layers`, and has a row in `settings.catalogue`. A checkpoint
stores weights in the order of the model's layers.
"""
