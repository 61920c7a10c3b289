"""Write an agent as a .keras or .onnx file, which runs without this package."""

from collections.abc import Sequence

from coinrun import _command
from coinrun.nets.export import export_format, export_model
from coinrun.storage import files


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _command.Parser("export", __doc__)
    parser.add_argument("--out", required=True, metavar="FILE", help="the .keras or .onnx file")
    parser.add_pretrained()
    parser.add_settings(("files", "--network"))
    settings, flags = parser.parse(arguments)
    backend = "tensorflow" if export_format(flags.out) == ".onnx" else None
    from coinrun.nets.agent import agent_of, named_checkpoint

    checkpoint = named_checkpoint(settings, flags.pretrained)
    files.require_writable(flags.out)
    agent = agent_of(checkpoint, settings.network, backend, "cpu")
    export_model(agent.model, flags.out)
    shape = ", ".join(map(str, agent.observation_shape))
    print(f"wrote {flags.out}: from uint8 observations of shape (n, {shape}) to logits and values")


if __name__ == "__main__":
    _command.run(main)
