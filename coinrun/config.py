"""The process-wide `Config` of the 2018 interface: `coinrun.Settings` as attributes that can be written."""

import argparse
import functools
import itertools
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from coinrun.cluster import host
from coinrun.cluster.communicator import fail, join
from coinrun.commands.parser import Parser
from coinrun.errors import SettingsError, warn
from coinrun.settings.classic_flags import tightened
from coinrun.settings.run_ids import file_stem
from coinrun.settings.settings import FLAGS, Settings, given_values, log_folder, save_folder
from coinrun.storage.checkpoint import Checkpoint, classic_contents
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.restoring import restored_settings


class ConfigSingle:
    """Each setting is an attribute in capitals. An environment reads them when it is made, and keeps its own."""

    LOG_ALL_MPI = True  # for the program's own logging: the trainer always logs every rank
    SYNC_FROM_ROOT = True  # whether `process_ep_buf` averages over ranks: the trainer always shares its weights

    def __init__(self) -> None:
        self._folders: dict[str, Any] = {}  # written as WORKDIR or TB_DIR, and so kept by a new set-up
        self._loaded: dict[str, Checkpoint] = {}
        self._extra_keywords: set[str] = set()
        self._named: dict[str, Any] = {}  # by the user, as opposed to a checkpoint
        self._set_up({})

    def initialize_args(self, use_cmd_line_args: bool = True, **keywords: Any) -> argparse.Namespace:
        """Starts again from the defaults. Flags on the command line win over `keywords`."""
        typed = _typed_flags() if use_cmd_line_args else {}
        self._set_up(self._folders | _known(keywords) | typed)
        self._keep_unknown(keywords)
        return argparse.Namespace(**self.get_args_dict())

    def parse_args_dict(self, args_dict: dict[str, Any]) -> None:
        """Changes these keywords, and leaves the others as they are."""
        named = self._named | self._written() | _known(args_dict)
        self._show(self._settings(**_known(args_dict)))
        self._named = named
        self._keep_unknown(args_dict)

    def get_args_dict(self) -> dict[str, Any]:
        return {keyword: getattr(self, keyword.upper()) for keyword in (*FLAGS, *sorted(self._extra_keywords))}

    def get_arg_text(self) -> list[str]:
        return [f"{keyword}={value}" for keyword, value in self.get_args_dict().items()]

    def is_test_rank(self) -> bool:
        return bool(self.TEST) and _rank() % 2 == 1

    def get_save_file_for_rank(self, rank: int, runid: str | None = None, base_name: str | None = None) -> str:
        extra = "" if base_name is None else f"_{base_name}"
        return f"sav_{file_stem(self.RUN_ID if runid is None else runid)}{extra}_{rank}"

    def get_save_file(self, runid: str | None = None, base_name: str | None = None) -> str:
        return self.get_save_file_for_rank(_rank(), runid, base_name)

    def get_save_path(self, runid: str | None = None, base_name: str | None = None) -> str:
        return self.WORKDIR + self.get_save_file(runid, base_name)

    def get_load_filename(self, base_name: str | None = None, restore_id: str | None = None) -> str | None:
        restore_id = restore_id or self.RESTORE_ID
        return None if restore_id is None else self.get_save_file_for_rank(0, restore_id, base_name)

    def get_load_data(self, load_key: str = "default") -> dict[str, Any] | None:
        """The checkpoint that `restore_file` read under this key, as a 2018 file holds it."""
        return classic_contents(self._loaded[load_key]) if load_key in self._loaded else None

    @property
    def TRAIN_TEST_COMM(self) -> Any:
        """The MPI communicator of the training ranks or, on a test rank, of the test ranks."""
        return _communicator(bool(self.TEST))

    @property
    def WORKDIR(self) -> str:
        """The save folder. It ends in a slash, since programs append file names to it."""
        return save_folder(self._settings()).removesuffix("/") + "/"

    @WORKDIR.setter
    def WORKDIR(self, folder: str) -> None:
        self.SAVE_DIR = self._folders["save_dir"] = folder

    @property
    def TB_DIR(self) -> str:
        return log_folder(self._settings())

    @TB_DIR.setter
    def TB_DIR(self, folder: str) -> None:
        self.LOG_DIR = self._folders["log_dir"] = folder

    def _settings(self, **changes: Any) -> Settings:
        """The attributes as they stand now, checked."""
        return Settings(**given_values(self._shown) | self._written() | changes)

    def _keep_unknown(self, keywords: dict[str, Any]) -> None:
        for keyword in sorted(keywords.keys() - FLAGS.keys()):
            if not hasattr(self, keyword.upper()):
                warn(f"CoinRun has no setting {keyword!r}; it is only kept, as Config.{keyword.upper()}")
            self._extra_keywords.add(keyword)
            setattr(self, keyword.upper(), keywords[keyword])

    def _restore(self, restore_id: str, load_key: str) -> None:
        named = self._named | self._written()
        named["restore_id"] = restore_id
        settings = Settings(**named)
        checkpoint = find_checkpoint(settings.restore_id or "", save_folder(settings))
        self._show(restored_settings(settings, checkpoint))
        self._loaded[load_key] = checkpoint
        self._named = named

    def _reseed(self, seed: int) -> None:
        self.SEED = FLAGS["seed"].checked("seed", seed)
        self._streams = itertools.count()

    def _next_seed(self, *more: int) -> np.random.SeedSequence:
        """Unlike any before it, and any other rank's. With a seed set, a program gets the same ones in each run."""
        return np.random.SeedSequence(self._settings().seed, spawn_key=(_rank(), next(self._streams), *more))

    def _set_up(self, named: dict[str, Any]) -> None:
        self._show(Settings(**named))
        self._named = named
        self._streams = itertools.count()

    def _show(self, settings: Settings) -> None:
        self._shown = settings
        vars(self).update({keyword.upper(): getattr(settings, keyword) for keyword in FLAGS})

    def _written(self) -> dict[str, Any]:
        now = {keyword: getattr(self, keyword.upper()) for keyword in FLAGS}
        written = {keyword: value for keyword, value in now.items() if value is not getattr(self._shown, keyword)}
        return tightened(written)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _known(keywords: dict[str, Any]) -> dict[str, Any]:
    return tightened({keyword: value for keyword, value in keywords.items() if keyword in FLAGS})


@functools.cache
def _communicator(is_split: bool) -> Any:
    """Made on first use, by all the ranks that it will hold."""
    comm = join()
    from mpi4py import MPI

    if not is_split:
        return MPI.COMM_WORLD
    peers = range(comm.rank % 2, comm.size, 2)
    return MPI.COMM_WORLD.Create_group(MPI.COMM_WORLD.group.Incl(list(peers)))


def _typed_flags() -> dict[str, Any]:
    parser = Parser("", None)
    parser.prog = sys.argv[0]
    parser.add_settings(FLAGS, accept_all=True)
    try:
        return {keyword: FLAGS[keyword].checked(keyword, value) for keyword, value in vars(parser.typed()).items()}
    except SettingsError as error:  # a typing slip is no fault of the program's, so it gets no traceback
        fail(error)


def _rank() -> int:
    """Found without MPI, so that a rank may ask on its own."""
    launch = host.find_launch()
    return launch.rank if launch else 0


Config = ConfigSingle()
