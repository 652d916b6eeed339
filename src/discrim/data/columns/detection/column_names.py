"""What a column's name suggests that it holds, in English, Russian and Chinese."""

import re
from functools import lru_cache
from typing import Literal

# Only an `id` and a `code` are believed without a look at the values' order: a `unit` such as
# school may be years at school, and a `count` such as cell number is as often a serial number.
Hint = Literal["id", "code", "unit", "number", "count", "rank"]

_WORD = re.compile(
    r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[А-ЯЁ]+(?![а-яё])|[А-ЯЁ]?[а-яё]+|[^\W\d_A-Za-zА-яЁё]+|[№#]"
)
_PERSON = (
    "subj|subject|patient|participant|respondent|speaker|student|pupil|customer|client"
    "|пациент|респондент|испытуемый|участник|клиент|患者|病人|被试|受试者|受访者|客户"
)
_UNIT = (
    "case|user|cust|pat|person|individual|child|emp|employee|member"
    "|household|hh|family|firm|school|teacher|prof|hospital|clinic|center|centre|cluster|pair"
    "|animal|cow|rat|mouse|dog|pig|chick|bird|herd|litter|tree|plant|plot|sample|specimen|loan|account"
    "|семья|школа|образец|проба|家庭|学校|样本"
)
_WHOSE = f"({_PERSON})а|испытуемого|больного|образца|пробы|семьи|животного"
_NUMBERED = (
    "record|row|obs|order|serial|seq|line|application|contract|policy|claim|card|invoice|ticket"
    "|bib|badge|passport|phone|house|street|room|flight|lot|batch|file|reg|ref|p|s"
)
_CLASS = "species|breed|type|category|status|occupation|industry|education|race|religion|language"
_AREA = "region|province|county|district|village|регион|район|область|地区|省份"
# The first pattern that matches decides. They see the name's words in lower case.
_HINTS: dict[Hint, str] = {
    "rank": r"(.* )?(rank|ranking|place|ранг|рейтинг|место)( .*)?|.*(排名|名次)",
    "code": rf"(.* )?({_CLASS}|{_AREA}|state|country|city) ?id|{_AREA}|institution"
    rf"|(?!(id|.* of|years|{_PERSON}|{_UNIT}) ?code$).+code|(.* )?(zip|fips?)"
    rf"|(?!код ({_WHOSE})$)код .+|оквэд|окато|октмо|(?!{_PERSON}|{_UNIT}).+(代码|编码)|邮编",
    "id": rf"(.* )?(id|ид|uid|uuid|guid|идентификатор)( .*)?|{_PERSON}|инн|снилс|seqn|mrn"
    rf"|id(no|num|code)|({_PERSON}|{_UNIT}) ?(id|no|nr|num|number|code|#|代码|编码)"
    rf"|(номер|код|№) ({_WHOSE})|.*(编号|学号|工号|編號|病历号|住院号)",
    "unit": rf"{_UNIT}|(?!.*(aid|acid|oid|[ai]pid|covid|valid|uid|solid|[au]mid|br?id)$).*id",
    # Before other words, these mean an amount: number_of_staff, no_claims.
    "number": rf"(.* )?(no|nr)|num|number|#|((.* )?({_NUMBERED}) ?)(no|num|number|#)"
    r"|(.* )?(номер|№)( .*)?|obs|row ?names?|index|unnamed|index level|(.* )?п ?п|код"
    r"|.*(序号|号码|序號).*|.*(?<!信)[号號]",
    "count": r".*(num|number|#)",
}
_HINT_PATTERNS = {hint: re.compile(pattern) for hint, pattern in _HINTS.items()}
_DATE = re.compile(
    r"(?!.*\bto date$)((.* )?(date|timestamp|datetime|dob|дата)( .*)?|.*(日期|birthday).*"
    r"|.*(?<!up)(?<!candi)(?<!man)(?<!vali)(?<!oxi)date)"
)
_PERHAPS_DAY = re.compile(r".*(dt|时间)|dt .*|(.* )?(day|день)( .*)?")
_PERHAPS_MOMENT = re.compile(r".*(dt|时间|time| at)|(.* )?(ts|created|updated|epoch|время)( .*)?")
# By the name that makes them likely: a spreadsheet's days, and Unix's seconds and milliseconds,
# of the years 2000 to 2049.
_RECENT = (
    (_PERHAPS_DAY, 36_526, 54_789),
    (_PERHAPS_MOMENT, 946_684_800, 2_524_608_000),
    (_PERHAPS_MOMENT, 946_684_800_000, 2_524_608_000_000),
)
_DURATION = re.compile(r"duration|elapsed|pace|длительн|продолжительн|时长|用时|耗时")
_PRICE = re.compile(
    r"(.* )?(.*price|cost|fee|fare|tariff|цен|стоимост|тариф)[sаыь]?( .*)?|.*[价價费費].*"
)
_AGE = re.compile(r"(.* )?(age|возраст)( .*)?|.*年龄")
# A bare weight or wt is a body's. The others are those of the large public surveys.
_SURVEY_WEIGHT = re.compile(
    r"(survey|svy|sampling|samp|per|hh|household|fnl|psp) ?(weight|wg?h?t)s?|(an|p|d)weight"
    r"|wtss(all|nr|ps)?|wt(mec|int) yr|wtfa|llcpwt|вес респондента|выборочный вес|.*(抽样权重|权数)"
)


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).casefold()


def hint_of(name: str) -> Hint | None:
    return _hint_of_words(_words(name))


@lru_cache(maxsize=1024)  # The columns of a wide table often differ only by a number.
def _hint_of_words(words: str) -> Hint | None:
    return next((hint for hint, form in _HINT_PATTERNS.items() if form.fullmatch(words)), None)


def counts_from_an_origin(name: str, low: float, high: float) -> bool:
    """Whether large numbers of this name and range are dates, as counts of days or seconds."""
    words = _words(name)
    if _DATE.fullmatch(words):
        return high < _RECENT[0][2] or high < 2 * low
    return any(
        start <= low and high < end and form.fullmatch(words) for form, start, end in _RECENT
    )


def named_like_duration(name: str) -> bool:
    return bool(_DURATION.search(name.casefold()))


def named_like_age(name: str) -> bool:
    return bool(_AGE.fullmatch(_words(name)))


def named_like_price(name: str) -> bool:
    return bool(_PRICE.fullmatch(_words(name)))


def named_like_survey_weight(name: str) -> bool:
    return bool(_SURVEY_WEIGHT.fullmatch(_words(name)))
