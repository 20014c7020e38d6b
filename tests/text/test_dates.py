from datetime import date
from itertools import product

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.dates import parse_date


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("5. 3. 2019", "cs"),
        ("5.3.2019", "en"),
        ("5.3.19", None),
        ("úterý 5. března 2019", "cs"),
        ("5. brezna 2019", "cs"),
        ("5. BŘEZEN 2019", "cs"),
        ("5.\xa03.\xa02019", "cs"),
        ("٠٥/٠٣/٢٠١٩", "ar"),
        ("05\u200f/03\u200f/2019", "ar"),
        ("5 آذار 2019", "ar"),
        ("الثلاثاء 28 جمادى الآخرة 1440 هـ - 5 اذار (مارس) 2019م", "ar"),
        ("March 5th, 2019", "cs"),
        ("05-Mar-2019", None),
        ("03/05/2019", "en"),
        ("05/03/2019", "en-GB"),
        ("5 de marzo de 2019", "es"),
        ("2019年3月5日", "ja"),
        ("2019/03/05", "ar"),
        ("2019-03-05", "no such language"),
        ("20190305", None),
        ("31. 2. 2019 or 5. 3. 2019 or 2020-01-01", "cs"),
    ],
)
def test_the_fifth_of_march(text, language):
    assert parse_date(text, language) == date(2019, 3, 5)


@pytest.mark.parametrize("language", ["ar", None])
@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("12 كانون 2 2021", "2021-01-12"),
        ("الثلاثاء ١٢ كانون٢ ٢٠٢١", "2021-01-12"),
        ("12 ك1 2021", "2021-12-12"),
        ("3-تشرين 1-2021", "2021-10-03"),
        ("3 ت2، 2021", "2021-11-03"),
        ("12 كانون الثانى 2021", "2021-01-12"),
        ("12 من يناير عام 2021م", "2021-01-12"),
        ("12 كانون الثاني/يناير 2021", "2021-01-12"),
        ("24 اوت 2021", "2021-08-24"),
        ("1 إبريل,2021", "2021-04-01"),
        ("9 جويليه 2021", "2021-07-09"),
        ("12يناير2021", "2021-01-12"),
        ("2021\\01\\12", "2021-01-12"),
    ],
)
def test_arabic_dates_as_people_type_them(text, day, language):
    assert parse_date(text, language) == date.fromisoformat(day)


@pytest.mark.parametrize(
    ("text", "language", "moment"),
    [
        ("22.10.2025, 08:56", "cs", "2025-10-22T08:56:00"),
        ("8:56, 22. října 2025", "cs", "2025-10-22T08:56:00"),
        ("2020-05-05T23:30+02:00", None, "2020-05-05T23:30:00+02:00"),
        ("on 2020-05-05T23:30:01.5-0430", None, "2020-05-05T23:30:01-04:30"),
        ("Tue, 05 Mar 2019 10:00:00 GMT", None, "2019-03-05T10:00:00+00:00"),
        ("Sept. 5, 2019 at 12:05 a.m.", "en", "2019-09-05T00:05:00"),
        ("5 تشرين الثاني 2019 - 3:20 م", "ar", "2019-11-05T15:20:00"),
        ("5 جانفي 2019 10:00 - 11:00", "ar", "2019-01-05T10:00:00"),
        ("5. 3. 2019 25:61", "cs", "2019-03-05"),
    ],
)
def test_times(text, language, moment):
    assert parse_date(text, language).isoformat() == moment


@pytest.mark.parametrize(
    "text",
    ["", "© 2019", "March 2019", "5 March", "31.2.2019", "10.1.1.12", "5 goals in 2019", "0001-01-01", "3:2"],
)
def test_nothing_is_guessed(text):
    assert parse_date(text, "en") is None


def test_the_order_can_be_given_and_yields_to_the_calendar():
    assert parse_date("05/03/2019", "en", day_first=True) == date(2019, 3, 5)
    assert parse_date("05/03/2019", "cs", day_first=False) == date(2019, 5, 3)
    assert parse_date("13/03/2019", "en") == parse_date("03/13/2019", "cs") == date(2019, 3, 13)


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)))
def test_dates_as_cldr_writes_them(day):
    locales = ["cs", "sk", "pl", "de", "fr", "es", "ru", "tr", "en", "en_GB", "ar", "ar_SY", "ar_TN"]
    for locale, style in product(locales, ["medium", "long", "full"]):
        assert parse_date(format_date(day, style, locale), locale) == day


@given(st.text() | st.text("0129٠٥².:/-+ TZ,مارسmay", max_size=40), st.none() | st.text(max_size=6))
def test_any_text_gives_a_date_or_none(text, language):
    when = parse_date(text, language)
    assert when is None or 1800 <= when.year < 2200
