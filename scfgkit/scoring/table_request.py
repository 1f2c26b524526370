"""What a command or a caller asks of a table of surprisals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from scfgkit.corpora.records import TextSource
from scfgkit.plumbing.files import FilePath
from scfgkit.scoring.frequencies import Frequencies, FrequencySource, read_frequencies
from scfgkit.scoring.stimuli import Stimuli
from scfgkit.scoring.stimulus_files import read_stimuli


@dataclass(frozen=True, kw_only=True)
class TableRequest:
    """How the stimuli are read, and their figures laid out and drawn. `srn.surprisal_table` explains each field."""

    encoding: str = "utf-8"
    input_encoding: str | None = None  # of the stimuli alone
    first: str | None = None
    regions: str | Sequence[str] = ()
    cut: int | None = None
    by: str | None = None
    mean: bool = False
    spillover: int = 0
    word_length: bool = False
    frequencies: FrequencySource | None = None
    plot: FilePath | None = None
    measure: str = "surprisal"
    panels: str = "model"

    def read(self, stimuli: TextSource) -> Stimuli:
        return read_stimuli(stimuli, self.input_encoding or self.encoding, first=self.first, regions=self.regions)

    @cached_property
    def counted(self) -> Frequencies | None:
        return None if self.frequencies is None else read_frequencies(self.frequencies, self.encoding, self.cut)
