"""Reads which option a model chose.

Exports carry a copy of this file, so it imports only the standard library.
"""

import re
import string
from collections.abc import Iterable, Sequence

BLANK = "{}"
"""Where a reply format has the option's text."""

_USUAL_WRAPPERS = ("<answer>{}</answer>", "<|begin_of_box|>{}<|end_of_box|>", "\\boxed{{}}")
_LATEX_STYLE = re.compile(
    r"\\(?:(?:math|text)[a-z]{0,6}|bm|boldsymbol|underline|mbox) ?\{([^{}]*)\}"
    r"|\\(?:rm|bf|it|displaystyle|left|right)\b ?|\\[][(),;! ]"
)
_THINK_TAG = re.compile(r"[<\[\u25c1](/?)(?:think|thinking|THINK)[>\]\u25b7]")
_END_TOKEN = re.compile(r"(?:<\|(?:im_end|end|eot_id|endoftext)\|>|<end_of_\w+>|</s>)\Z")
_LONE = re.compile(r"[\s*`\"'(\[]*(?:option\s+)?([a-z])[\s*`\"')\].:]*", re.IGNORECASE)
_BESIDE_TEXT = re.compile(r"[*(]*([A-Z])[*)]*[ ,\u2013\u2014-]+(.+)")
_OPENING = r"[\s*`\"':(\[$]*(?i:(?:option|choice)\s+)?[*(]*"
# A and I are also words, which other words follow.
_LETTER = r"(?![AI](?: (?!because\b|since\b)\w|['\u2019]\w))([A-Z])(?![\w-])"
_STATING = re.compile(
    r"(?i)\b(?:answer|(?:correct|right|best|closest|most \w+) (?:option|choice|match))\b[\s*\"]*"
    r"(?:(?:is|(?:would|must|should|seems to|appears to) be)(?: likely| probably)?\b|:|\[|\n|- )"
    r"|\bI(?:['\u2019](?:d|ll)| would| will)? (?:pick|choose|select|go with)\b"
)
_STATED_LETTER = re.compile(rf"{_OPENING}{_LETTER}(.*)")
# "1. " that opens a line numbers a step.
_STATED_TEXT = re.compile(r"(?m)(?![\s*:]*?(?<=\n)\d+\. )[\s*:\"]*(.*?)[*\"]*(?:\.?$|\. )")
_DISOWNING = re.compile(
    r"(?i)(?:\b(?:wrong|incorrect|second|next|tempting)"
    r"|(?:\bnot|n['\u2019]t) (?:think|believe|say|sure)(?: that)? the(?: correct)?"
    r"|\b(?:thought|might think)(?: that)? the(?: correct)?)[ -]\Z"
)
_SUPPOSING = re.compile(r"(?i)\b(?:if|otherwise|unless)\b")
_SECOND_THOUGHT = re.compile(
    r"(?i:\b(?:wait|actually|so|it is|it['\u2019]s))[, ]+[*(]*([A-Z])[*)]*[.!]?\Z"
)
_ENDORSED = re.compile(
    r"(?<![\w(-])(?<!and )(?<!or )\(?([A-Z])[)*]* is (?:correct|the (?:correct|right|best) \w+)\b"
)
_NO_ANSWER = re.compile(r"(?i)\banswer is[\s:*]*(?:none|neither|not)\b")
_LABELLED = re.compile(r"^[ \t*(\[]*([A-Z])\**[.):\]](?!\w)(.*)", re.MULTILINE)
_SUBJECT = re.compile(r"\W*[A-Z]\)\** (?:is|does|has|shows|seems|looks|can)")
_MENTION = re.compile(
    r"(?i:\b(?:option|choice))[ *(]+([A-Z])(?![\w-])|(?<!\w)\(([A-Z])\)|\*\*([A-Z])[.:]?\*\*"
    r"|(?:^[ \t*-]*|\bis )([A-Z])[.):](?!\w)"
    r"|(?i:\b(?:so|thus|therefore|hence|it is|it['\u2019]s))[, ]+([A-Z])(?=[.!]?$)",
    re.MULTILINE,
)
_CONCLUSION = re.compile(
    r"\b(?:Therefore|Thus|Hence|So|Based on|Given|Among|In (?:conclusion|summary)|Overall)\b"
    r"|, (?:so|thus|hence|therefore)\b|\bConclusion\b|\b(?:is|be):\n"
)
_POINTING = re.compile(
    r"(?i)(?:\b(?:is|are|be|it['\u2019]s|but|so|matches|(?:corresponds?|aligns?) (?:to|with)"
    r"|(?:is|lies)(?: \w+)? (?:in|within|by)(?: the(?: \w+)?)?|I (?:think|guess|say)|probably"
    r"|likely))[\s:,*\"'-]*(?:(?:option|choice):?\s)?\Z"
)
_VERDICT = re.compile(
    r"(?i)\b(?:therefore|thus|hence|conclusion|correct(?:ly)?|best|closest|answer|the one"
    r"|most (?:likely|plausible|reasonable|accurate|appropriate|suitable|close|relevant|fitting)\w*"
    r"|right (?:one|option|choice)|my (?:pick|choice))\b"
)
_WEIGHING = re.compile(r"(?i)\b(?:let|consider|check|examin|look(?:ing)? at|start|first,|if\b)")
_DESCRIBING = re.compile(r"(?:shows|has|depicts|contains|describes|says|refers|looks)\b")
_NOTHING_MORE = re.compile(r"\Z|(?:because|since|as|not)\b")
_SENTENCE_END = re.compile(r"[.!?]\s|(?<!:)\n")
_SECOND_LETTER = re.compile(
    r"[\s*).\]]*(?:(?:,|/|&|\bor\b|\band\b)[\s*(\[]*)+(?i:option )?\(?"
    r"(?![AI] (?!or\b|and\b)\w)[A-Z](?![\w'-])"
)
_DENIAL = re.compile(
    r"(?i)\b(?:not|cannot|neither|nor|none|unable|incorrect|wrong|unlikely|except|rule[sd]? out"
    r"|eliminated?|(?:less|least) likely|whether|either)\b|n['\u2019]t\b|\?"
)
_CLAUSE_END = re.compile(
    r"[.!;](?:\s|$)|\n|\b(?:but|because|since|as|while|whereas|however|although)\b", re.IGNORECASE
)
_LONGEST_CLAUSE = 400
# A model that loops repeats a sign or a phrase until its tokens run out.
_ENDLESS_SIGNS = re.compile(r"(\W{20})\W+(\W{20})")
_MOST_STATEMENTS = 50
_DRAWN_BOX = re.compile(r"\b[Bb]ox (?=[A-Za-z]\b)")
_BOX = re.compile(r"[\[(](\d+), ?(\d+)(?:, ?|\), ?\()(\d+), ?(\d+)[\])]")


def chosen_letter(
    reply: str, options: Sequence[str], reply_format: str | None = None, cut: bool = False
) -> str | None:
    """None, and never a guess, unless the reply plainly picks one option.

    Where it was `cut` off at the token limit, its last words are no conclusion.
    """
    reply = _THINK_TAG.sub(r"<\1think>", reply).rpartition("</think>")[2].strip()
    reply = _END_TOKEN.sub("", reply).strip()
    if "<think>" in reply:
        return None
    if list(options[:2]) == ["Box A", "Box B"]:
        # A drawn box stands under its own letter, so to name it is to name the option.
        reply, *options = (_DRAWN_BOX.sub("option ", text) for text in (reply, *options))
    if reply_format and (fillings := _fillings(reply_format, reply)):
        return _first(_by_text(filling, options) for filling in fillings)
    if not cut and reply.rfind("<answer>") > reply.rfind("</answer>"):
        reply += "</answer>"  # A server that stops at this tag leaves it out.

    def read(reply: str) -> str | None:
        texts = [filling for wrapper in _USUAL_WRAPPERS for filling in _fillings(wrapper, reply)]
        open_ended = cut and not texts
        return _first(_picked(t, options, bool(reply_format), open_ended) for t in texts or [reply])

    # As it was written first, since an option's own text may be LaTeX.
    return read(reply) or (read(plain) if (plain := _unstyled(reply)) != reply else None)


def _unstyled(reply: str) -> str:
    """Without LaTeX's fonts, spaces and delimiters."""
    for _ in range(3):  # Fonts nest.
        reply = _LATEX_STYLE.sub(lambda found: found[1] or " " * found[0].endswith("\\ "), reply)
    return reply.replace("$", "").strip()


def _first(letters: Iterable[str | None]) -> str | None:
    return next(filter(None, letters), None)


def _fillings(wrapper: str, reply: str) -> list[str]:
    """What the wrapper's last use holds. An option may hold its closing, so there are two ends."""
    opening, _, closing = wrapper.partition(BLANK)
    if (start := reply.rfind(opening) if opening else 0) < 0:
        return []
    rest = reply[start + len(opening) :]
    return [rest[:end].strip() for end in (rest.find(closing), rest.rfind(closing)) if end > 0]


def _picked(text: str, options: Sequence[str], text_first: bool, cut: bool) -> str | None:
    by_letter, by_text = _lone_letter(text, options), _by_text(text, options)
    # An option's text may itself be a letter. Then what the prompt asked for decides.
    exact = (by_text or by_letter) if text_first else (by_letter or by_text)
    text = _ENDLESS_SIGNS.sub(r"\1\2", text)
    if (both := _BESIDE_TEXT.fullmatch(text)) and _by_text(both[2], options) == both[1]:
        exact = exact or both[1]
    return exact or _in_prose(re.sub(r"\n\s*\n", "\n", text), options, cut)


def _by_text(text: str, options: Sequence[str]) -> str | None:
    for form in (str.strip, _loosely):
        if (forms := [form(option) for option in options]).count(form(text)) == 1 and form(text):
            return string.ascii_uppercase[forms.index(form(text))]
    return None


def _loosely(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _lone_letter(text: str, options: Sequence[str]) -> str | None:
    match = _LONE.fullmatch(text)
    return _offered(match[1].upper(), options) if match else None


def _offered(letter: str, options: Sequence[str]) -> str | None:
    return letter if letter in string.ascii_uppercase[: len(options)] else None


def _statements(reply: str, options: Sequence[str]) -> list[tuple[str | None, str]]:
    """Each stated answer, and what follows it. One under an "if" counts only for want of others."""
    firm, supposed = list[tuple[str | None, str]](), list[tuple[str | None, str]]()
    for found in list(_STATING.finditer(reply))[-_MOST_STATEMENTS:]:
        start, end = found.span()
        lead = _CLAUSE_END.split(reply[max(0, start - _LONGEST_CLAUSE) : start])[-1]
        if _DISOWNING.search(lead):
            continue
        own = supposed if _SUPPOSING.search(lead) else firm
        if lettered := _STATED_LETTER.match(reply, end):
            own.append((_claimed(lettered[1], lettered[2], options), reply[end:]))
        elif (worded := _STATED_TEXT.match(reply, end)) and (
            letter := _by_text(worded[1], options) or _lone_letter(worded[1], options)
        ):
            own.append((letter, reply[end:]))
    return firm or supposed


def _in_prose(reply: str, options: Sequence[str], cut: bool) -> str | None:
    """From the plainest kind of claim to the faintest. The first kind that is made decides."""
    lines = [_LONE.fullmatch(line) for line in reply.split("\n")]
    if stated := _statements(reply, options):
        letter, rest = stated[-1]
        last = None if cut else lines[-1] or _SECOND_THOUGHT.search(rest)
        return letter if not last or last[1].upper() == letter else None
    if len({line[1].upper() for line in lines if line}) > 1 and all(lines):
        return None
    if lines[-1] and not cut:
        # A bare letter after a discussion of the options concludes it.
        return _offered(lines[-1][1].upper(), options)
    if (
        len(endorsed := {found[1] for found in _ENDORSED.finditer(reply) if not _is_denied(found)})
        == 1
    ):
        return _offered(endorsed.pop(), options)
    if lines[0] and not any(lines[1:]) and len(dict(_LABELLED.findall(reply))) < 2:
        # What follows explains it, and may well speak of the others.
        return _offered(lines[0][1].upper(), options)
    labelled = _LABELLED.findall(reply)
    if (
        len({letter for letter, _ in labelled}) == 1
        and _LABELLED.match(reply)
        and not _SUBJECT.match(reply)
    ):
        letter, rest = labelled[-1]
        return _claimed(letter, rest, options)
    if not (mentions := list(_MENTION.finditer(reply))):
        return _by_quotation(reply, options, cut)
    if cut:
        return None
    turns = [found.start() for found in _CONCLUSION.finditer(reply, 0, mentions[-1].end())]
    concluding = [found for found in mentions if found.start() >= max(turns[-1:], default=0)]
    declined = _NO_ANSWER.search(reply, mentions[-1].end())
    return None if declined else _sole_mention(concluding, options)


def _claimed(letter: str, rest: str, options: Sequence[str]) -> str | None:
    """Not if another letter, or another option's text, follows it."""
    named = _by_text(rest.lstrip(" *.):]"), options)
    if named != letter and (named or _SECOND_LETTER.match(rest)):
        return None
    return _offered(letter, options)


def _sole_mention(mentions: Sequence[re.Match[str]], options: Sequence[str]) -> str | None:
    """As in "not (A) but (B)". One that is merely left over from a survey of them is no choice."""
    letters = ["".join(filter(None, found.groups())) for found in mentions]
    if len(set(letters)) > 2:
        return None
    paired = zip(letters, mentions, strict=True)
    claims = {letter: found for letter, found in paired if not _is_denied(found)}
    if len(claims) != 1:
        return None
    letter, found = claims.popitem()
    own = (one for other, one in zip(letters, mentions, strict=True) if other == letter)
    if not any(_is_chosen(one, letter, options) for one in own):
        return None
    return _claimed(letter, found.string[found.end() :].partition("\n")[0], options)


def _is_chosen(found: re.Match[str], letter: str, options: Sequence[str]) -> bool:
    """Whether its sentence settles on it. "Option A shows a cat" only describes it."""
    text, start, end = found.string, found.start(found.lastindex or 0), found.end()
    before = _SENTENCE_END.split(text[max(0, start - _LONGEST_CLAUSE) : start])[-1].rstrip("(*")
    after = _SENTENCE_END.split(text[end : end + _LONGEST_CLAUSE])[0].lstrip(" *).:,-")
    if _POINTING.search(before) and not _DESCRIBING.match(after):
        return True
    if _WEIGHING.search(_CLAUSE_END.split(before)[-1].rpartition(", ")[2]):
        return False
    is_bare = _NOTHING_MORE.match(after) or _by_text(after, options) == letter
    leads = _LONE.fullmatch(before.rpartition("\n")[2] + letter)
    return bool((is_bare and leads) or _VERDICT.search(f"{before} {after}"))


def _is_denied(found: re.Match[str]) -> bool:
    """Whether its clause, but for itself, negates or asks."""
    text, (start, end) = found.string, found.span()
    before = _CLAUSE_END.split(text[max(0, start - _LONGEST_CLAUSE) : start])[-1]
    after = _CLAUSE_END.split(text[end : end + _LONGEST_CLAUSE].replace(", not ", "; "))[0]
    return bool(_DENIAL.search(before) or _DENIAL.search(after))


def _by_quotation(reply: str, options: Sequence[str], cut: bool) -> str | None:
    """An option's text that opens the reply or ends it; or else its boxes."""
    text, quoted = _loosely(reply.replace("*", "")), []
    for letter, option in zip(string.ascii_uppercase, map(_loosely, options), strict=False):
        opens = rf"^{re.escape(option)}(?=[.,!;] )(?!, (?:or|and)\b)"
        ends = rf"(?:\b(?:is|are|be|so|it's|pick|choose)|:) (?:the )?\"?{re.escape(option)}\.?\"?$"
        opening = re.match(opens, text) and not _lists_another(reply, option, options)
        ending = None if cut else re.search(ends, text)
        if option and (opening or (ending and not _is_denied(ending))):
            quoted.append(letter)
    if not quoted and not cut:
        own = [set(_BOX.findall(option)) for option in options]
        found_boxes = [box for box in _BOX.finditer(reply) if any(box.groups() in o for o in own)]
        denied = any(map(_is_denied, found_boxes[-1:]))
        named = {box.groups() for box in found_boxes if not denied}
        lettered = zip(string.ascii_uppercase, own, strict=False)
        quoted = [letter for letter, boxes in lettered if named and named <= boxes]
    return quoted[0] if len(quoted) == 1 else None


def _lists_another(reply: str, option: str, options: Sequence[str]) -> bool:
    """As in "Image 1, Image 2 and so on are real", or in numbered steps."""
    text = _loosely(reply.replace("*", "").replace("\n", "; "))
    return any(
        re.search(rf"[.,!;] {re.escape(other)}(?:(?<=\d)\b|[.,!:;]|$)", text)
        for other in map(_loosely, options)
        if other and other != option
    )
