"""Record the solver's play as TFRecords, then read (frame, action) pairs from them with `tf.data`."""

import tensorflow as tf

import coinrun

coinrun.record_dataset("data", "solver", episodes=3, format="tfrecord")
features = {
    "frames": tf.io.FixedLenFeature([], tf.string),
    "shape": tf.io.FixedLenFeature([4], tf.int64),
    "actions": tf.io.RaggedFeature(tf.int64),
}


def pairs(record: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    episode = tf.io.parse_single_example(record, features)
    pixels = tf.io.decode_raw(tf.io.decode_compressed(episode["frames"], "ZLIB"), tf.uint8)
    return tf.reshape(pixels, episode["shape"])[:-1], episode["actions"]


records = tf.data.TFRecordDataset(tf.io.gfile.glob("data/train-*.tfrecord"))
for frames, actions in records.map(pairs).unbatch().shuffle(1000).batch(32):
    print(frames.shape, actions.shape)
