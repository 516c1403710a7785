"""What the title search forgives, and how it orders what it finds."""

import random

import pytest

from recommender_core.experiment.content.title_search import TitleIndex

TITLES = [
    "Matrix Reloaded, The (2003)",
    "Aliens (1986)",
    "Stay (2005)",
    "Stargate (1994)",
    "Star Wars: Episode IV - A New Hope (1977)",
    "Star Trek (2009)",
    "Matrix, The (1999)",
    "Alien (1979)",
    "Hard Target (1993)",
    "Die Hard 2 (1990)",
    "Die Hard (1988)",
    "Misérables, Les (1998)",
    "Boot, Das (Boat, The) (1981)",
    "L'avventura",
    "Spider-Man (2002)",
    "Batman (1989)",
    "E.T. the Extra-Terrestrial (1982)",
    "Schindler's List (1993)",
    "Fast & Furious",
    "Die große Stille",
    "Mädchen in Uniform",
    "Smørrebrød i Łódź",
    "Donaudampfschifffahrtsgesellschaft",
    "Ирония судьбы",
    "千と千尋の神隠し",
    "となりのトトロ",
    "𠮷野家物語",
    "รักแห่งสยาม",
    "기생충",
    "جدایی نادر از سیمین",
    "दिलवाले दुल्हनिया",
    "!!!",
]
INDEX = TitleIndex(TITLES)


def found(query):
    return [TITLES[position] for position in INDEX.search(query)]


@pytest.mark.parametrize(
    ("start_of_title", "queries"),
    [
        ("Matrix, The", ["the matrix", "MATRIX", "matrix, the", "thematrix", "teh matrix"]),
        ("Matrix, The", ["amtrix", "matirx", "natrix", "matix", "matrrix", "mat rix", "1999 matr"]),
        ("Matrix Rel", ["reloaded matrix", "matrix r", "matrix rleoa", "matirx relaoded"]),
        ("Misérables", ["les miserables", "the miserables", "MISÉRABLES", "mise\u0301rables"]),
        ("Boot", ["das boot", "the boat", "der boot"]),
        ("L'avv", ["avventura", "lavventura", "l’avventura"]),
        ("Spider", ["spiderman", "spider man", "ｓｐｉｄｅｒ"]),
        ("Batman", ["bat man", "the batman"]),
        ("E.T.", ["et", "e.t."]),
        ("Schindler", ["schindlers list", "schindler list", "schindler's l"]),
        ("Star Wars", ["star wars episode vi a new hope", "hope star"]),
        ("Fast", ["fast and furious", "fast furious"]),
        ("Die große", ["grosse stille"]),
        ("Mädchen", ["madchen", "maedchen"]),
        ("Smørre", ["smorrebrod lodz"]),
        ("Donau", ["donaudampfschifffahrtsgesellschaft", "donaudmapfschifffahrt"]),
        ("Ирония", ["СУДЬБЫ", "иорния"]),
        ("千と", ["千尋", "神隠し", "千と千寻の神", "尋"]),
        ("となり", ["トトロ", "ととろ", "ﾄﾄﾛ"]),
        ("𠮷", ["𠮷野", "物語"]),
        ("รัก", ["สยาม"]),
        ("기생충", ["기생", "기새"]),
        ("جدایی", ["جدايي"]),
        ("दिलवाले", ["दुल्हनिया"]),
    ],
)
def test_each_way_to_type_a_title_finds_it_first(start_of_title, queries):
    (title,) = (title for title in TITLES if title.startswith(start_of_title))
    assert {query: found(query)[:1] for query in queries} == {query: [title] for query in queries}


def test_whole_words_come_before_unfinished_ones_and_typos_and_then_the_earlier_title():
    assert [title[:6] for title in found("star")[:4]] == ["Star W", "Star T", "Starga", "Stay ("]


def test_a_whole_title_comes_before_a_more_popular_one_that_contains_it():
    assert found("alien") == ["Alien (1979)", "Aliens (1986)"]
    assert found("die hard") == ["Die Hard (1988)", "Die Hard 2 (1990)", "Hard Target (1993)"]


def test_letters_that_run_across_words_count_as_a_typo():
    assert TitleIndex(["The Ring", "There Will Be Blood"]).search("ther").tolist() == [1, 0]


@pytest.mark.parametrize("query", ["", " ?! ", "\ud800", "xyzzy", "mxtrxx", "matrix alien", "bta"])
def test_what_is_too_far_from_every_title_finds_nothing(query):
    assert found(query) == []


def test_few_near_misses_follow_a_match_but_all_are_given_without_one():
    index = TitleIndex([*(f"Heart {number}" for number in range(40)), "Heard"])
    assert index.search("heard").tolist() == [40, *range(12)]
    assert len(index.search("haert")) == 40


def within_one_typo(word, letters):
    splits = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    near = {a + letter + b[skip:] for a, b in splits for letter in letters for skip in (0, 1)}
    return near | {a + b[1:] for a, b in splits} | {a + b[1::-1] + b[2:] for a, b in splits}


def test_it_finds_just_the_titles_that_trying_every_typo_finds():
    dice = random.Random(0)
    words = ["".join(dice.choices("bcd", k=dice.randint(3, 8))) for _ in range(300)]
    index, compared = TitleIndex(words), 0
    for query in ("".join(dice.choices("bcd", k=dice.randint(5, 8))) for _ in range(200)):
        if not any(word.startswith(query) for word in words):
            near = tuple(within_one_typo(query, "bcd"))
            expected = [position for position, word in enumerate(words) if word.startswith(near)]
            assert sorted(index.search(query)) == expected, query
            compared += bool(expected)
    assert compared > 50


def test_a_long_text_is_found_by_its_last_word_and_titles_need_no_letters():
    assert TitleIndex(["short", "word " * 900 + "punchline"]).search("punchline").tolist() == [1]
    assert TitleIndex(["?", "…"]).search("anything").tolist() == []
