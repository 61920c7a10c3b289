"""Export an agent as a .keras or .onnx file, which runs without CoinRun."""

from collections.abc import Sequence

from coinrun.agents.export import describe, export_format, export_model
from coinrun.agents.loading import agent_of, named_checkpoint
from coinrun.commands.parser import Parser
from coinrun.files.replacing import require_replaceable
from coinrun.view.rows import show_rows


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser("export", __doc__)
    parser.add_argument("--out", required=True, metavar="FILE", help="the .keras or .onnx file to write")
    parser.add_pretrained()
    parser.add_settings(("files", "--network"))
    settings, flags = parser.parse(arguments)
    kind = export_format(flags.out).removeprefix(".")
    backend = "tensorflow" if kind == "onnx" else None
    checkpoint = named_checkpoint(settings)
    require_replaceable(flags.out, kind)
    agent = agent_of(checkpoint, settings.network, None, backend, "cpu")
    about = describe(agent)
    export_model(agent.model, about, flags.out)
    show_rows({"wrote": flags.out} | about)
