"""The texts of traced derivations, as lines of TSV or as words.

Templates are followed after the derivation is complete, so they have no say in compiling, and split no word class.
An expression is evaluated when it first meets some values, and its words are kept for the kernel to copy.
"""

import threading
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from scfgkit.compiler.template_errors import template_words
from scfgkit.corpora.sentences import Words
from scfgkit.language.evaluate import UNLIMITED, Evaluator
from scfgkit.language.tree import SENTENCE
from scfgkit.language.values import Value
from scfgkit.outputs import writing_kernel
from scfgkit.outputs.following import MOST_STEPS, Node, followed, too_long
from scfgkit.outputs.steps import CLOSINGS, Steps, Text
from scfgkit.outputs.tracing import Frames, Tracer
from scfgkit.outputs.writing_kernel import COLUMN, ENTRY, LINK, MEMORY_FULL, TOO_LONG, UNKNOWN, Memory
from scfgkit.plain.scfg import Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.kernel_forms import STRIDE

_FIRST_ENTRIES = 1 << 15
_MOST_ENTRIES = 1 << 21
_QUESTIONS = 1 << 13
_BLOCK_BYTES = 1 << 22
_STEPS_PER_CELL = 8

# The entries that close a column: for an output, and for a sentence with words and without. The next ends the line.
_PLAIN, _SENTENCE, _EMPTY_SENTENCE = 0, 2, 4


class Writer:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, end, prints_end = tracer, tracer.provenance.end, tracer.provenance.prints_end
        self._evaluator = Evaluator(UNLIMITED)  # each expression is limited in size
        self._closings = [f"{text}{mark}" for text in ("", (f" {end}" if prints_end else ""), end) for mark in "\t\n"]
        self._lock = threading.Lock()
        self._reads_words = any(t.spans for each in tracer.layouts for t in each.alternative.templates.values())
        if not self._reads_words:
            self._steps = Steps(tracer, self._evaluator)
            self._forget(_FIRST_ENTRIES)

    def words(self, frames: Frames, texts: Sequence[Text]) -> Iterator[list[Words]]:
        """For each derivation, the words of each text. No end marker is added."""
        for block, _ in self.lines(frames, texts, with_sentence=False):
            for line in str(block, "utf-8").split("\n")[:-1]:
                yield [tuple(cell.split()) for cell in line.split("\t")]

    def lines(self, frames: Frames, texts: Sequence[Text], with_sentence: bool) -> Iterator[tuple[memoryview, int]]:
        """Blocks of lines in UTF-8, with tabs between the texts, and the number of lines in each."""
        if self._reads_words:
            yield from self._lines_in_python(frames, texts, with_sentence)
            return
        columns = np.array(
            [
                (0, _SENTENCE, _EMPTY_SENTENCE) if with_sentence else (0, -1, -1),
                *((self._steps.texts[text], _PLAIN, _PLAIN) for text in texts),
            ],
            COLUMN,
        )
        columns["closing"][-1] += 1
        columns["closing_if_empty"][-1] += 1
        roots, size = frames.roots, _BLOCK_BYTES
        stack = np.empty(2 * int(np.diff(roots).max(initial=0)), np.int32)
        while len(roots) > 1:
            output = np.empty(size, np.uint8)
            with self._lock:
                outcome, done, written, column = self._write(columns, frames.tape, roots, stack, output)
            if done:
                yield output[:written].data, done
                roots = roots[done:]
            elif outcome == TOO_LONG:
                text, start = [SENTENCE, *texts][column], self.tracer.layouts[frames.tape[roots[0]]].alternative
                raise too_long(start, text if isinstance(text, str) else text[0])
            else:
                size *= 4

    def _lines_in_python(
        self, frames: Frames, texts: Sequence[Text], with_sentence: bool
    ) -> Iterator[tuple[memoryview, int]]:
        tracer, tape = self.tracer, frames.tape[: frames.roots[-1]].tolist()
        ending = (tracer.provenance.end,) if tracer.provenance.prints_end else ()
        for root, stop in pairwise(frames.roots.tolist()):
            nodes, frame = {}, root
            while frame < stop:
                layout = tracer.layouts[tape[frame]]
                held = {name: tape[frame + slot] for name, slot in layout.variables.items()}
                values = {name: tracer.values[tape[~each] if each < 0 else each] for name, each in held.items()}
                nodes[frame] = Node(layout.alternative, values)
                frame += layout.width
            for frame, node in nodes.items():
                node.children = {
                    call: nodes[tape[frame + at]] for call, at in tracer.layouts[tape[frame]].calls.items()
                }
            sentence, *cells = followed(nodes[root], texts, self._evaluator)
            line = "\t".join(map(" ".join, ([sentence + ending] if with_sentence else []) + cells))
            yield memoryview(f"{line}\n".encode()), 1

    def _write(self, columns: Array, tape: Array, roots: Array, stack: Array, output: Array) -> tuple[int, ...]:
        """Runs the kernel until it has nothing to ask."""
        work = _STEPS_PER_CELL * len(columns) * int(roots[-1] - roots[0])
        count, is_fresh = len(roots) - 1, False
        while True:
            memory, kernel = self._memory, writing_kernel.write
            arguments = self._steps.templates, memory, columns, tape, roots[:count]
            # Templates that repeat items can make the work far more than the derivation suggests.
            result = (TOO_LONG, 0, 0, 0)
            if kernel.is_small(work):
                result = kernel.uncompiled(*arguments, work, work, stack, output)
            if result[0] == TOO_LONG:
                result = kernel(*arguments, limits.SENTENCE_WORDS, MOST_STEPS, stack, output)
            if memory.counts[1]:
                self._answer(tape)
                count = max(result[1], 1)
            elif result[0] == MEMORY_FULL and not result[1]:
                room = len(memory.links) // 2
                self._forget(4 * room if is_fresh or room < _MOST_ENTRIES else room)
                is_fresh = True
            else:
                return result

    def _forget(self, room: int) -> None:
        """Starts afresh, with room for so many hashed entries."""
        known = self._steps.entries
        entries = np.zeros(known + room, ENTRY)
        entries["bytes"][:known] = UNKNOWN
        questions = np.empty((_QUESTIONS, 3), np.int64)
        self._memory = Memory(np.zeros(2 * room, LINK), entries, np.empty(0, np.uint8), questions, np.array([known, 0]))
        self._bytes = 0
        self._keep(np.arange(CLOSINGS), self._closings, [0] * CLOSINGS)

    def _answer(self, tape: Array) -> None:
        memory, steps = self._memory, self._steps
        asked = memory.questions[: memory.counts[1]]
        # If an expression fails, it is asked for again when it is next met.
        memory.entries["bytes"][asked[:, 0]], memory.counts[1] = UNKNOWN, 0
        answers = []
        for entry, frame in zip(
            steps.templates.steps["target"][asked[:, 1]].tolist(), asked[:, 2].tolist(), strict=True
        ):
            expression, variables, positions = steps.questions[entry]
            bindings: dict[str, Value] = {name: tape.item(frame + slot) for name, slot in positions.items()}
            for name, slot in variables.items():
                value = tape.item(frame + slot)
                bindings[name] = self.tracer.values[tape.item(~value) if value < 0 else value]
            answers.append(template_words(self._evaluator, expression, bindings))
        self._keep(asked[:, 0], [" ".join([*words, ""]) for words in answers], list(map(len, answers)))

    def _keep(self, numbers: Array, texts: list[str], word_counts: list[int]) -> None:
        encoded = [text.encode() for text in texts]
        bounds = np.cumsum([self._bytes, *map(len, encoded)])
        if bounds[-1] + STRIDE > len(self._memory.content):
            self._memory = self._memory._replace(content=np.resize(self._memory.content, 2 * bounds[-1] + STRIDE))
        self._memory.content[self._bytes : bounds[-1]] = np.frombuffer(b"".join(encoded), np.uint8)
        self._bytes, entries = int(bounds[-1]), self._memory.entries
        entries["first_byte"][numbers], entries["bytes"][numbers] = bounds[:-1], np.diff(bounds)
        entries["words"][numbers] = word_counts
