from scfgkit.authoring.analysis import analyse
from scfgkit.authoring.hover import hover_text

TEXT = """param p = 0.2
S -> A(1) | A(2) [0.25]
   | "(" S ")" [p]
A(n) -> "one" where n == 1 | "any" | Loop
Loop -> Loop
"""


def hover(line, column, text=TEXT):
    return hover_text(analyse(text), line, column)


def test_a_probability_is_among_the_options_that_can_end():
    assert "of S has probability 0.55." in hover(2, 6)
    assert "0.5 to 1, by its arguments:\n  0.5 in A(1)\n  1 in A(2)" in hover(4, 32)
    assert hover(4, 39).endswith("has probability 0.")
    assert hover(5, 9).endswith("No sentence uses Loop.")


def test_phrases_are_of_the_alternative_or_head_under_the_pointer():
    def phrases(line, column):
        return set(map(str.strip, hover(line, column).partition("For example:\n")[2].split("\n")))

    assert phrases(2, 13) == {"any"}
    assert phrases(4, 1) == {"one", "any"}
    assert {"( any )", "( one )"} <= phrases(3, 7)
    assert all(phrase.startswith("( ") for phrase in phrases(3, 7))


def test_names_are_explained_even_while_there_is_an_error():
    assert hover(3, 17, TEXT + "B ->") == "p: a param, which is 0.2"
    assert hover(6, 1) == ""
