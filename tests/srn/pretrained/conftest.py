import functools

import pytest

import scfgkit
from tests.srn.tiny_models import causal_model

PETS = """
end "."
table Noun
  | word  | number |
  | dog   | sg     |
  | dogs  | pl     |
  | Zoë   | sg     |
table Verb
  | word  | number |
  | barks | sg     |
  | bark  | pl     |
  | runs  | sg     |
  | run   | pl     |
constraint agree(n, v) = n.number == v.number
S -> {n} VP(n)  for n in Noun
   | {n} "who" VP(n) "," VP(n)  for n in Noun
VP(n) -> {v}  for v in Verb where agree(n, v)
"""


@pytest.fixture(scope="session")
def pets():
    return scfgkit.loads(PETS)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, pets):
    """Makes a model for the words of `pets`, once for each kind, and gives its name."""
    pytest.importorskip("torch")
    pytest.importorskip("transformers")

    @functools.cache
    def make(kind="bytes", **settings):
        return causal_model(tmp_path_factory.mktemp("model"), pets.vocabulary, kind, **settings)

    return make


@pytest.fixture
def pets_file(folder):
    (folder / "pets.grammar").write_text(PETS, "utf-8")
    return "pets.grammar"
