"""Numbers as people type them."""

import pytest

from recommender_core.experiment.screens.parts.form import Form, Invalid


def read(typed, mark=".", maximum=100_000, decimals=True):
    form = Form({"q": typed}, decimal_mark=mark)
    value = form.number("q", -maximum, maximum, decimals=decimals, required=True)
    try:
        form.check()
    except Invalid as invalid:
        return invalid.complaints["q"]
    return value


@pytest.mark.parametrize(
    ("typed", "mark", "whole", "fraction"),
    [
        ("25,000", ".", "25000", "25"),
        ("1,500", ".", "1500", "1.5"),
        ("1.500", ",", "1500", "1,5"),
        ("1.500", ".", "1500", "1.5"),
        ("-3,142", ",", "-3142", "-3,1420"),
    ],
)
def test_an_ambiguous_number_is_asked_again_and_both_spellings_offered_work(
    typed, mark, whole, fraction
):
    assert read(typed, mark) == ("errors.ambiguous_number", {"whole": whole, "fraction": fraction})
    assert read(whole, mark) == int(whole)
    assert read(fraction, mark) == float(typed.replace(",", "."))


def test_a_narrow_range_settles_it_only_for_the_languages_own_mark():
    assert read("3.142", ".", maximum=10) == read("3,142", ",", maximum=10) == 3.142
    assert read("25,000", ".", maximum=100).text_key == "errors.ambiguous_number"


@pytest.mark.parametrize(
    ("typed", "value"), [("1,5", 1.5), ("0,125", 0.125), ("1234.567", 1234.567), ("25000", 25000)]
)
def test_a_clear_number_is_taken_with_either_mark(typed, value):
    assert read(typed, ".") == read(typed, ",") == value


@pytest.mark.parametrize("typed", ["1,000,000", "1.500,50", "25 000", "25'000", "1,00,000"])
def test_separators_are_named_as_the_cause(typed):
    assert read(typed).text_key == "errors.separators"
    assert read("25,000", decimals=False).text_key == "errors.separators"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("٣٤", 34),  # Arabic
        ("۳۴", 34),  # Persian
        ("३४", 34),  # Devanagari
        ("๓๔", 34),  # Thai
        ("３４", 34),  # Full-width, as Japanese and Chinese keyboards type them
        ("\N{RIGHT-TO-LEFT MARK}٣٤ ", 34),
        ("٣٫٥", 3.5),
        ("١٫٥٠٠", 1.5),  # This mark never separates thousands.
        ("－３．５", -3.5),
        ("３。５", 3.5),
        ("\N{MINUS SIGN}3,5", -3.5),
    ],
)
def test_the_digits_and_marks_of_any_script_are_read(typed, value):
    assert read(typed) == value
    if value == 34:
        assert read(typed, decimals=False) == 34


def test_other_scripts_get_the_same_messages():
    assert read("٢٥٬٠٠٠").text_key == "errors.separators"
    assert read("１，５００").text_key == "errors.ambiguous_number"
    assert read("٣٫٥", decimals=False).text_key == "errors.whole_number"
    assert read("3²").text_key == read("½").text_key == "errors.number"
