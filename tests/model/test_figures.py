import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core.figures import missing_figures, sole_value

# The sentence, then its evidence.
HONEST = """
It has 1.2 million users. <- The site has 1,200,000 users.
It has 1,200,000 users. <- 1.2M users
It has 1.2 million users. <- It has 1,234,567 users.
It grew 12.5%. <- Es wuchs um 12,5 %.
Рост составил 12,5 %. <- Growth was 12.5 percent.
Выручка достигла 1,2 млрд долларов. <- Revenue hit $1.2bn.
В городе 1 200 000 жителей. <- The city has 1.2 million people.
Die Stadt hat 1.200.000 Einwohner. <- 该市有120万人。
Der Preis ist 1.299,50 €. <- The price is €1,299.50.
Das Werk hat 1.200 Mitarbeiter. <- The plant has 1,200 staff.
Der Umsatz lag bei 3,4 Mrd. Euro. <- Sales were EUR 3.4 billion.
收入为12亿美元。 <- Revenue was $1.2 billion.
收入为1亿2000万元。 <- Revenue was 120 million yuan.
Revenue was 35,000 yuan. <- 收入为三万五千元。
It rose 12.5%. <- 增长了百分之十二点五。
增长了１２％。 <- It rose by 12%.
It has 25 members. <- It has twenty-five members.
It has 342 members. <- three hundred and forty-two members
It has 21 members. <- Es hat einundzwanzig Mitglieder.
It has 250 members. <- В нём двести пятьдесят членов.
It cost $2 million. <- It cost two million dollars.
It has 500,000 users. <- half a million users
50% agreed. <- Half of them agreed.
It came 3rd. <- It came third.
It lasted 1 year. <- It lasted a year.
About 1,200 came. <- 1,234 people came.
Nearly 5 million came. <- 4,870,000 came.
More than 300 came. <- 342 came.
约有1200人。 <- 1,234 people
300多人参加。 <- 342 came.
Пришло около 1200 человек. <- 1,234 came.
Etwa 12 % stimmten zu. <- 12.3% agreed.
It takes 5–10 ms. <- It takes between 5 and 10 milliseconds.
It costs $5 million to $10 million. <- It costs $5-10 million.
It rose from 5% to 10%. <- 从5至10%
It ran from 2019 to 2020. <- The 2019–20 season.
It was released on 5 March 2021. <- Released March 5th, 2021.
It was released in March 2021. <- 2021-03-05
它于2021年3月5日发布。 <- Released on 5 Mar 2021.
Вышел 5 марта 2021 года. <- Am 05.03.2021 erschienen.
Es erschien am 5. März 2021. <- 二〇二一年三月五日
It came out in 2021. <- 2021年3月5日
它于2021年发布。 <- It came out in 2021.
Вышел в 2021 г. <- It came out in 2021.
It opened on March 5, 2021. <- It opened on March 5. || 2021-04-01
It ran 3–5 March. <- It ran from March 3 to March 5.
Il est sorti le 5 mars 2021. <- Released March 5, 2021.
Se julkaistiin 5. maaliskuuta 2021. <- Released March 5, 2021.
它流行于20世纪90年代。 <- It was popular in the 1990s.
Python 3.11 added it. <- New in version 3.11.2.
PostgreSQL 15 added it. <- PostgreSQL 15.4 Documentation
It needs v2.0. <- It needs version 2.0.0.
It uses UTF-8, IPv6 and 3D, which fits H1. <- It uses Unicode. See H2.
GPT 4 scored 86%. <- GPT-4: 86%
It is -5 °C. <- минус 5 градусов Цельсия
Output fell 5%. <- | Output | −5% |
The change was -5%. <- Output fell by 5%.
The limit is 1 GB. <- The limit is 1024 MB.
The limit is 2 minutes. <- timeout: 120s
It is about 8 km long. <- It is 5 miles long.
The default is 30 seconds. <- The default is 30.
Revenue was $4.5 million. <- | Year | Revenue (USD, millions) | || | 2020 | 4.5 |
It costs $20 a month. <- $20/user/month
It starts at 15:00. <- It starts at 3 p.m.
There are three ways, and one is best. <- Use a lock, a queue or a pipe.
这是一个十分重要的问题，千万不要忽视。 <- It matters.
It may help in a second way. <- It helps.
The rate is 0.5. <- rate: .5
The limit is 1,000,000. <- limit = 1e6
A takes 5 s and B takes 5 s. <- Both take 5 s. || C takes 7 s.
It holds 1200 rows. <- It holds 1,200 rows. || It holds 500 rows.
It has 7 billion parameters. <- Llama 7B
It used text in 2.x. <- It used text from version 2.0.0.
The 3.x series has it. <- It is new in 3.11.
Releases before 3.35 lack it. <- It was added in 3.35.0.
A phase 3 trial ran. <- A phase III trial ran.
It is from the 19th century. <- Он построен в XIX веке.
The limit is 2^31 bytes. <- The limit is 2³¹ bytes.
The limit is 2^31. <- The limit is 2**31.
It holds 1.5 million cells. <- It holds 1.5 × 10⁶ cells.
It holds 1.5 × 10^6 cells. <- В нём 1,5·10⁶ клеток.
It was 12.5%. <- It was 12·5%.
It ran from 1998 to 2002. <- It ran 1998–02.
It is 2x faster. <- It is twice as fast.
It opened on 5 March 2021. <- Opened: 5-Mar-21
It opened on 5 May. <- On 5 May 20 people opened it.
It ran from June 23 to 12 August. <- It ran from June 23 to August 12.
The loss fell to $5 million. <- Net income was -$5 million.
Both rose in March, and fell in March. <- In March both rose and fell. || It was sold in June.
"""
# The sentence, its evidence, and what is caught.
CHANGED = """
It has 1.3 million users. <- It has 1,200,000 users. => 1.3 million
It has 1.2 billion users. <- It has 1.2 million users. => 1.2 billion
It has 1.2 users. <- It has 1.2 million users. => 1.2
It has 1 million users. <- It has 1.4 million users. => 1 million
It has 1,200 users. <- It has 1,234 users. => 1,200
It has 1.200 of them. <- It has 1,200 of them. => 1.200
About 1,500 came. <- 1,234 came. => 1,500
More than 400 came. <- 342 came. => 400
It opened around 2020. <- It opened in 2023. => 2020
It grew 125%. <- Es wuchs um 12,5 %. => 125%
It grew 5 percentage points. <- It grew 5%. => 5 percentage points
It costs €5. <- It costs $5. => €5
It costs $5. <- 5 people paid $10. => $5
It has 5 parts. <- It costs $5. => 5
It took nearly 30 kg. <- It took 30 grams from Ryan, 31. => 30 kg
It ran from 2004 to 2011, and was sold in 2011. <- It ran from 2004 to 2014, and was sold in 2011. => 2011
It took 2 hours. <- Two men came. => 2 hours
It costs C$5. <- It costs US$5. => C$5
It costs $20 per year. <- It costs $20/month. => $20
It is 5 °C. <- It is -5 °C. => 5 °C
It is -5 °C. <- It is 5 °C. => -5 °C
It is 5 °F. <- It is 5 °C. => 5 °F
Sales rose 5%. <- Sales fell by 5%. => 5%
Sales rose 5%. <- | Sales | -5% | => 5%
销量下降了5%。 <- Sales rose 5%. => 5%
The limit is 8 GB. <- The limit is 8 MB. => 8 GB
It takes 30 minutes. <- It takes 30 seconds. => 30 minutes
It takes 30 minutes. <- | Time (seconds) | || | 30 | => 30 minutes
It takes 5–12 ms. <- It takes 5–10 ms. => 12 ms
收入为12万美元。 <- Revenue was $1.2 million. => 12万美元
收入为120万欧元。 <- Revenue was $1.2 million. => 120万欧元
共有三百人。 <- 200 people => 三百
Выручка достигла 1,2 млн рублей. <- Выручка достигла 1,2 млрд рублей. => 1,2 млн рублей
Длина 12 км. <- Длина 12 м. => 12 км
Es kostet 3,4 Mio. Dollar. <- Es kostet 3,4 Mio. Euro. => 3,4 Mio. Dollar
Es sind 2 Billionen. <- There are 2 billion. => 2 Billionen
It has forty members. <- It has thirty members. => forty
It has four engines. <- It has three engines. => four
It came out on 6 March 2021. <- March 5, 2021 => 6 March 2021
It came out on 5 May 2021. <- March 5, 2021 => 5 May 2021
It came out on 5 March 2020. <- March 5, 2021, after 2020 => 5 March 2020
It came out on 5 March 2021. <- March 2021 => 5 March 2021
It came out in June. <- It came out in July. => June
它于2021年4月发布。 <- 2021-03-05 => 2021年4月
Вышел 5 апреля. <- Вышел 5 марта. => 5 апреля
It has 5 parts. <- Parts. || 2021-03-05 => 5
Python 3.1 added it. <- Python 3.10 added it. => 3.1
Python 3.10 added it. <- New in version 3.1. => 3.10
It needs 3.11.4. <- It needs 3.11.2. => 3.11.4
It uses UTF-16. <- It uses UTF-8. => UTF-16
It starts at 3 am. <- It starts at 3 pm. => 3 am
It used text in 2.x. <- It used text from version 3.2. => 2.x
It used text in 2.x. <- It grew by 2.5%. => 2.x
A phase 2 trial ran. <- A phase III trial ran. => 2
It grew from 1960 to 10 billion in 2000. <- It grew from 1960 to 10 million in 2000. => 10 billion
It holds 10⁶ cells. <- It holds 10⁵ cells. => 10⁶
It is 2x faster. <- Two men made it faster. => 2x
It opened on 5 May 2020. <- On 5 May 20 people opened it. => 5 May 2020
It fell to 5 °C. <- It fell to −5 °C. => 5 °C
It needs less than 40 °C. <- It needs less than −40 °C. => 40 °C
The side won by 2 points after two tries. <- The side won by 5 points after two tries. => 2
It began in May 2018, and ended in May 2018. <- It began in April 2018, and ended in May 2018. => May 2018
"""


def cases(table):
    return [line.replace(" => ", " <- ").split(" <- ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("sentence", "evidence"), cases(HONEST))
def test_honest_spellings_pass(sentence, evidence):
    assert missing_figures(sentence, evidence.split(" || ")) == []


@pytest.mark.parametrize(("sentence", "evidence", "caught"), cases(CHANGED))
def test_changes_are_caught(sentence, evidence, caught):
    assert missing_figures(sentence, evidence.split(" || ")) == [caught]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1.2 million", 1.2e6),
        ("−3,5 %", -3.5),
        ("1,200", 1200),
        ("120万", 1.2e6),
        ("7B", 7e9),
        ("64 GB on the M2", 64),
        ("5–10", None),
        ("not found", None),
        ("March 2020", None),
        ("3.11.2", None),
    ],
)
def test_sole_value(cell, value):
    assert sole_value(cell) == value


PIECES = """0 1 12 007 345 2020 ٣ . , : - − / % $ € e ^ x m k v ( ) | 万 亿 点 十 三 年 月 日 百分之 million
half one and twenty hundred May März мая about over fell rose to per pm GB UTF млн минус İ ſ
10 ⁶ ⁻ · II Mar"""
texts = st.lists(st.sampled_from([*PIECES.split(), *" " * 15]) | st.text(max_size=2), max_size=14).map(
    "".join
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(texts, texts)
def test_any_text_supports_itself_and_what_is_missing_is_quoted(text, other):
    assert missing_figures(text, [other, text]) == []
    assert all(figure in text for figure in missing_figures(text, [other]))
    sole_value(text)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(1, 10**9), st.integers(1, 10**9), st.permutations(range(4)))
def test_amounts_agree_across_languages_only_when_equal(cents, other, order):
    def spelt(cents, language):
        english = f"{cents / 100:,.2f}"
        german = english.translate(str.maketrans(",.", ".,"))
        russian = german.replace(".", " ")
        forms = (
            f"It is ${english}.",
            f"Das ist {german} Dollar.",
            f"Это {russian} долл.",
            f"是{cents / 100}美元",
        )
        return forms[language]

    sentence = spelt(cents, order[0])
    assert not missing_figures(sentence, [spelt(cents, order[1])])
    assert bool(missing_figures(sentence, [spelt(other, order[1])])) == (other != cents)
