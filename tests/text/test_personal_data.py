"""All addresses and numbers here are invented, or are the examples that their issuers publish."""

import random
from collections import Counter

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.personal_data import redact, redact_address

# What stands between the braces must go, and nothing else.
PLANTED = """
cs [EMAIL] Pište na {jana.mala@example.cz}.
cs [EMAIL] Pište na {Jiří.Novák+tisk@kraj-lbc.example.cz}, odpovíme.
cs [EMAIL] Pište na {jana(zavináč)example.cz} do pátku.
cs [EMAIL] Pište na {jana zavináč example tečka cz} do pátku.
cs [EMAIL] Pište na {jana.mala [at] example [dot] cz}.
cs [EMAIL] Pište na {JANA@EXAMPLE.CZ}. Odpoví.
cs [EMAIL] Pište na {jana@example.cz}. je to rychlé.
cs [EMAIL] Pište na {jana @ example.cz}.
ar [EMAIL] للمراسلة{salem_1@example .com}وشكرا
ar [EMAIL] البريد {pv @moh.example.ae}.
ar [EMAIL] البريد {سالم@مثال.شبكة} للتواصل
en [EMAIL] Write to <{j.o'neil@mail.example.co.uk}> today.
en [EMAIL] Write to {jane dot doe at example dot com} today.
en [EMAIL] Write to {jane＠example.com}.
cs [PHONE] Volejte {602 123 456}.
cs [PHONE] Mluvčí Eva Malá, {+420 602 123 456}, to potvrdila.
cs [PHONE] Eva Malá ({+420602123456}) to potvrdila.
cs [PHONE] Eva Malá, {(+420) 222 098 309}.
cs [PHONE] Eva Malá, {00420 602 123 456}.
cs [PHONE] Eva Malá, {602123456}, to potvrdila.
cs [PHONE] Eva Malá, {602-123-456}.
cs [PHONE] Eva Malá, {602 12 34 56}.
cs [PHONE] Svědci se mohou hlásit na {974 821 111} každý den.
cs [PHONE] Tel.: {222 098 451}, {222 098 452} nebo {602 123 456}.
cs [PHONE] Tel. {222 098 451} {222 098 452}.
cs [PHONE] Tel./fax {02/2422 5566}.
cs [PHONE] Bezplatná linka {800 100 000} funguje nonstop.
cs [PHONE] Na čísle {602.123.456} vám poradí.
cs [PHONE] Volejte {602 123 456} 15. ledna.
cs [PHONE] Volejte {602 123 456} (8.00-16.00).
cs [PHONE] Zastupitelství má {+49 (0)30 1234 5678}.
cs [PHONE] Slovenská kancelář: {0905 123 456}.
ar [PHONE] للاستفسار {04-2345678} أو {050 123 4567}.
ar [PHONE] قال سالم {٠٥٠١٢٣٤٥٦٧} أمس.
ar [PHONE] قال سالم {+٩٧١ ٥٠ ١٢٣ ٤٥٦٧} أمس.
ar [PHONE] قال سالم {00971501234567} أمس.
ar [PHONE] رقم الهاتف المجاني: {8002422}الموقع
ar [PHONE] الاتصال على الرّقم {71.960.448} و {71.963.512}.
ar [PHONE] ويمكن حجز التذاكر عبر {71 234 567} يوميا.
ar [PHONE] هاتف:{5727722-60}
ar [PHONE] قال سالم {01012345678} أمس.
ar [PHONE] على الرقم {600 522 222} طوال اليوم.
en [PHONE] She is on {(202) 555-0143} all day.
en [PHONE] She is on {202-555-0143} or {1-800-555-0199}.
en [PHONE] She is on {202.555.0143}.
en [PHONE] She is on {+1 (202) 555-0143}.
en [PHONE] She is on {020 7946 0958} or {07700 900123}.
en [PHONE] She is on {(020) 7946 0958}.
en [PHONE] She is on {+44 7700 900123}.
en [PHONE] Call {555-0143} for tickets.
xx [PHONE] Auskunft unter {030 12345678}.
cs [ACCOUNT] Přispějte na účet {19-2000145399/0800}.
cs [ACCOUNT] Sbírka má {2000145399/0800} a trvá do května.
cs [ACCOUNT] Transparentní účet {2901234567/2010} je veřejný.
cs [ACCOUNT] Č. ú. {123456/0100}.
cs [ACCOUNT] Plaťte na {CZ65 0800 0000 1920 0014 5399} BIC GIBACZPX.
cs [ACCOUNT] Plaťte na {CZ6508000000192000145399}.
ar [ACCOUNT] التبرع عبر {AE07 0331 2345 6789 0123 456} لدى البنك.
ar [ACCOUNT] التبرع عبر {SA0380000000608010167519} لدى البنك.
ar [ACCOUNT] على الحساب رقم {0012345678901} في البنك.
en [ACCOUNT] Pay {GB29 NWBK 6016 1331 9268 19} by Friday.
en [ACCOUNT] Pay {DE00 3704 0044 0532 0130 00} by Friday.
en [ACCOUNT] The account number is {31926819}.
cs [CARD] Našli u něj {4111 1111 1111 1111} a hotovost.
ar [CARD] استخدم {٤١١١ ١١١١ ١١١١ ١١١١} في الشراء.
en [CARD] He used {5500-0000-0000-0004} twice.
en [CARD] He used {4012888888881881} twice.
en [CARD] He used {3782 822463 10005} twice.
cs [ID] Jan Malý, {780123/3540}, byl zadržen.
cs [ID] Jan Malý, {7801233540}, byl zadržen.
cs [ID] Rodné číslo {855212/1234} patří jí.
cs [ID] Číslo občanského průkazu {204512345} je neplatné.
ar [ID] يحمل {784-1985-1234567-1} منذ عام.
ar [ID] رقم الهوية {1012345678} للمواطن.
ar [ID] يحمل {29001011234567} منذ عام.
ar [ID] صاحب بطاقة التعريف الوطنية عدد {08123456} قاطن في تونس.
en [ID] His is {078-05-1120}, he said.
en [ID] Hers is {AB 12 34 56 C}, she said.
"""
KEPT = """
cs Rozpočet je 602 123 456 Kč a schodek 234 567 891 korun.
cs Dluh ve výši 602 123 456 trvá.
cs Přišlo 602 123 456 diváků.
cs Stálo to 1 602 123 456 Kč, tedy 602 123 456,50 na kraj.
cs Na účet přišlo 12 345 678 a na kartě zbylo 1 234 567.
cs Mobilní operátor má 5 123 456 zákazníků.
cs Zisk vzrostl o +1 234 567 Kč.
cs Podle zákona č. 134/2016 Sb. a nařízení (EU) 2019/1937 ze dne 28. 4. 2016.
cs Volejte od 1. 2. 2021, v letech 2021-2024 nebo 8.00-16.00.
cs Rozhodnutí č. j. 602123456/2010 a MHMP 123456/2019 platí.
cs Firma s IČO 27082440 a kniha s ISBN 978-80-7203-884-8.
cs Vyhrál 6:4, 7:6 (7:5), 6-3 6-4 7-5 v letech 2011 2012 2013 2014.
cs Let MH 370 z 08.03.2014 v 00.41 na 50.0755381, 14.4378005.
cs Viz https://example.cz/clanek/602123456 a díky @Miroslav. Další je v 10.
cs V Tel Avivu žije 4 123 456 obyvatel.
ar تداول 241 .316 .337 سهماً بقيمة 61.951.443 درهم عند 12443.49 نقطة.
ar القانون رقم 12/2015 بتاريخ 26-04-1985 لموسم 2017/2018 و 2007 2008.
ar يدعم الهاتف GSM 850 / 900 / 1800 / 1900 وشاشة 1080 1920.
ar بلغ العدد ١٢٣٤٥٦٧٨ نسمة في ٢٠٢١/٠٣/٠٤.
en It cost $2,025,550,143, or 2025550143 dollars, on 2021-03-04 at 10:30.
en They won 101-99, 110-108 in 1999-2000, under Public Law 111-148.
en Meet us at noon. The dot com boom is over, and prices @ 5.50 fell.
"""


def rows(table, columns):
    return [line.split(" ", columns - 1) for line in table.strip().split("\n")]


@pytest.mark.parametrize(("language", "placeholder", "line"), rows(PLANTED, 3))
def test_personal_data_is_replaced_and_counted(language, placeholder, line):
    found, parts = Counter(), line.replace("}", "{").split("{")
    assert redact("".join(parts), language, found) == placeholder.join(parts[::2])
    assert found.total() == len(parts) // 2


@pytest.mark.parametrize(("language", "line"), rows(KEPT, 2))
def test_sums_scores_dates_and_law_numbers_stay(language, line):
    assert redact(line, language) == line


@pytest.mark.parametrize(
    ("language", "regions"), [("cs", "CZ SK"), ("ar", "AE SA EG TN OM MA JO KW QA"), ("en", "US GB")]
)
def test_numbers_in_every_usual_layout_go_without_a_cue(language, regions):
    rng, missed = random.Random(0), []
    for region in regions.split():
        for kind in (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE):
            number = phonenumbers.example_number_for_type(region, kind)
            number.national_number += rng.randrange(1, 9)
            for layout in range(3):
                written = phonenumbers.format_number(number, layout)
                if redact(f"Xyz, {written}.", language) != "Xyz, [PHONE].":
                    missed.append(written)
    assert missed == []


def test_an_address_loses_only_what_is_plainly_personal():
    plain = ["https://example.cz/tel-aviv-utok/602123456", "602123456", "0012345678", "4012888888881881"]
    assert list(map(redact_address, plain)) == plain
    assert redact_address("https://example.cz/?od=jana%40example.cz") == "https://example.cz/?od=[EMAIL]"
    assert redact_address("https://example.cz/kolo-tel-602-123-456") == "https://example.cz/kolo-tel-[PHONE]"


PIECES = st.sampled_from([*"0127 .-/()+@\n٣", "602 123 456", "tel. ", "účet ", "CZ65", "a", "a@b.cz", "2010"])


@given(st.lists(PIECES, max_size=40).map("".join), st.sampled_from(["cs", "ar", None]))
def test_lines_stay_lines(text, language):
    assert redact(text, language).count("\n") == text.count("\n")


@pytest.mark.parametrize("piece", ["1 ", "1", "a.", "a@", "a dot ", "tel 1234567 ", "12-", "CZ65 0800 "])
def test_a_long_run_of_one_piece_ends(piece):
    assert redact("@ " + piece * (10_000 // len(piece)), "cs")
