"""LaTeX in titles and abstracts, as Unicode text and back.

Abstracts are prose with some LaTeX in them, not LaTeX documents: "50%" is no comment and "$5" opens
no formula. So the structure is read here, and pylatexenc is asked only what a command stands for.
"""

import logging
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_TOKEN = re.compile(
    r"\$\$(?P<display>[^$]{1,500})\$\$|\$(?P<inline>(?:\\.|[^$\\]){1,500})\$"
    r"|\\\((?P<bracketed>.{1,500}?)\\\)|\\(?P<command>[a-zA-Z]+|.)|.",
    re.DOTALL,
)
_BRACE = re.compile(r"\\.|[{}]")
_PROSE = re.compile(r"[^\\${}^_~]+")
_PRICE = re.compile(r"\d[\d.,]*(?:[kKMB]?(?:\W|\W[^\\^_=]*\s)|\s[^\\^_=]*\b[a-z]{2,}\b[^\\^_=]*)")
_DEEPEST = 30

_TEXT_ACCENTS = "\"'`^~=.bcdHkruv"
_ACCENTS = {*_TEXT_ACCENTS, "hat", "tilde", "bar", "vec", "dot", "ddot"}
_WIDE_ACCENTS = {"widehat": "hat", "widetilde": "tilde", "overline": "bar"}
_ALPHABETS = ("mathbb", "mathcal", "mathfrak")
_VERBATIM = frozenset({"url", "path"})
_UNSEEN_ARGUMENT = frozenset(
    {"begin", "end", "label", "color", "textcolor", "hspace", "vphantom", "noopsort"}
)
_STYLE = re.compile(
    r"(?:text|math)(?:bf|it|rm|sf|tt|sc|sl|up|normal|scr)?|em|emph|bf|it|rm|sf|tt|sc|sl|cal|bm"
    r"|(?:it|sc|up)shape|bfseries|boldsymbol|operatorname|ensuremath|[hm]box|underline|left|right"
    r"|[bB]igg?[lr]?|displaystyle|small|large|relax|protect|xspace|mkbibemph|NoCaseChange|[-/!@]"
)
_SYMBOLS = {
    **dict.fromkeys(["\\", ",", ";", ":", " ", "par", "quad", "item", "newline"], " "),
    "textbackslash": "\\",
    "textasciitilde": "~",
    "textasciicircum": "^",
    "textbar": "|",
    "textbraceleft": "{",
    "textbraceright": "}",
    "textunderscore": "_",
    "textdollar": "$",
    "textless": "<",
    "textgreater": ">",
    "textquotesingle": "'",
    "textasciigrave": "`",
    "textquotedbl": '"',
    "|": "‖",
}
_SCRIPTS = {
    "^": dict(zip("0123456789+-=()niT*∘′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵀ*°′", strict=True)),
    "_": dict(zip("0123456789+-=()aeijkmnpstx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₚₛₜₓ", strict=True)),
}
_SCRIPT_COMMANDS = {"textsuperscript": "^", "textsubscript": "_"}
_MISENCODED = ("sharp", "flat", "natural", "ast")  # pylatexenc leaves these outside maths, or out
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”"}
_LIGATURE = re.compile("|".join(_LIGATURES))
# All but harmless ASCII, and a dash or quote before its like. One leading class scans fastest.
_SPECIAL = re.compile(r"""[^ !"()*+,./0-9:;=?@A-Z\[\]a-z](?!(?<=-)(?!-)|(?<=')(?!'))""")


def readable(text: str) -> str:
    """The text with its LaTeX commands and formulas as Unicode. Other text is left as it is."""
    if "``" in text:
        text = re.sub(r"``([^`\n]{1,200}?)(?:''|\")", r"“\1”", text)
    if "\\" not in text and "$" not in text:
        return text
    return _Reader(text).read()


def from_latex(field: str) -> str:
    """A BibTeX field as Unicode. Here braces, ties and dashes are markup too."""
    return _Reader(field, strict=True).read()


def to_latex(text: str) -> str:
    """Plain text as LaTeX that typesets it and runs none of it; `from_latex` gives it back."""
    return _SPECIAL.sub(lambda special: _escaped(special[0]), text)


class _Reader:
    def __init__(self, text: str, *, strict: bool = False, maths: bool = False, depth: int = 0):
        self._text, self._strict, self._maths, self._depth = text, strict, maths, depth
        self._at = 0

    def read(self) -> str:
        parts = []
        while self._at < len(self._text):
            parts.append(self._prose() or self._item())
        return unicodedata.normalize("NFC", "".join(parts))

    def _prose(self) -> str:
        if not (found := _PROSE.match(self._text, self._at)):
            return ""
        self._at = found.end()
        if self._strict and not self._maths:
            return _LIGATURE.sub(lambda ligature: _LIGATURES[ligature[0]], found[0])
        return found[0]

    def _item(self) -> str:
        if not (token := _TOKEN.match(self._text, self._at)):
            return ""
        self._at = token.end()
        if token["command"]:
            return self._command(token["command"])
        if formula := token["display"] or token["inline"] or token["bracketed"]:
            if _PRICE.fullmatch(formula):
                self._at = token.start() + 1
                return token[0][0]
            return self._inner(formula.strip(), maths=True)
        markup = self._strict or self._maths
        if token[0] == "{" and (markup or self._text.startswith("\\", self._at)):
            self._at -= 1
            return self._argument()
        if token[0] in _SCRIPTS and self._maths:
            return _script(token[0], self._argument())
        return " " if token[0] == "~" and markup and not self._before_digit() else token[0]

    def _before_digit(self) -> bool:
        """Whether the tilde just read means "about", as in "takes ~5 s"."""
        return bool(re.fullmatch(r"[ (]~\d", self._text[max(self._at - 2, 0) : self._at + 1]))

    def _command(self, name: str) -> str:
        name = _WIDE_ACCENTS.get(name, name)
        if name in _ACCENTS or name in _ALPHABETS:
            letters = self._argument().replace("ı", "i")
            plain = letters or ("" if name.isalpha() else name)
            # Nothing but letters may reach pylatexenc, which takes exponential time on some markup.
            return (letters.isalnum() and _meaning(f"\\{name}{{{letters}}}")) or plain
        if name in _VERBATIM:
            return self._group()
        if name == "href":
            address, label = self._group(), self._argument()
            return address if label in address else f"{label} ({address})"
        if name in ("frac", "tfrac", "dfrac"):
            return f"{_bracketed(self._argument())}/{_bracketed(self._argument())}"
        if name == "sqrt":
            return f"√{_bracketed(self._argument())}"
        if name in _SCRIPT_COMMANDS:
            return _script(_SCRIPT_COMMANDS[name], self._argument())
        if name in ("cite", "citep", "citet"):
            return f"[{self._group()}]"
        if name in _UNSEEN_ARGUMENT:
            self._group()
        elif not _STYLE.fullmatch(name):
            return self._symbol(name)
        elif name.isalpha():
            self._skip_spaces()
        return self._argument() if self._text.startswith("{", self._at) else ""

    def _symbol(self, name: str) -> str:
        if not name.isalpha():
            return _SYMBOLS.get(name, name)
        symbol = _SYMBOLS.get(name) or _meaning(f"\\{name}")
        if self._text.startswith("{", self._at):
            return (symbol + self._argument()) or name
        if self._strict and not self._maths and len(symbol) == 1 and symbol.isalpha():
            self._skip_spaces()  # as in "Bj\o rn"
        return symbol or (name if self._maths else f"\\{name}")

    def _argument(self) -> str:
        self._skip_spaces()
        if self._text.startswith("{", self._at):
            return self._inner(self._group(), maths=self._maths)
        if self._depth >= _DEEPEST:
            return ""
        self._depth += 1
        argument = self._item()
        self._depth -= 1
        return argument

    def _group(self) -> str:
        """The source between the next brace and its partner, or the text's end."""
        if not self._text.startswith("{", self._at):
            return ""
        start, level = self._at + 1, 0
        for mark in _BRACE.finditer(self._text, self._at):
            level += (mark[0] == "{") - (mark[0] == "}")
            if level == 0:
                self._at = mark.end()
                return self._text[start : mark.start()]
        self._at = len(self._text)
        return self._text[start:]

    def _inner(self, source: str, *, maths: bool) -> str:
        if self._depth >= _DEEPEST:
            return source
        return _Reader(source, strict=self._strict, maths=maths, depth=self._depth + 1).read()

    def _skip_spaces(self) -> None:
        while self._text.startswith(" ", self._at):
            self._at += 1


def _bracketed(term: str) -> str:
    return term if re.fullmatch(r"[\w.∞]*", term) else f"({term})"


def _script(mark: str, term: str) -> str:
    if all(character in _SCRIPTS[mark] for character in term):
        return "".join(_SCRIPTS[mark][character] for character in term)
    return mark + _bracketed(term)


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").addHandler(logging.NullHandler())
    return LatexNodes2Text()


@lru_cache(maxsize=4096)
def _meaning(command: str) -> str:
    """What one command stands for, or nothing if it is unknown."""
    try:
        meaning: str = _converter().latex_to_text(command)
    except Exception:  # pylatexenc fails in many ways on a command that lacks its arguments
        return ""
    return "" if "%" in meaning else meaning.strip()


@cache
def _escaped(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if character in "-'":
        return f"{character}{{}}"  # two in a row would be a ligature
    letter, *marks = list(unicodedata.normalize("NFKD", character))
    spellings = [
        *(f"\\ensuremath{{\\{name}}}" for name in _MISENCODED),
        *(f"\\ensuremath{{\\{name}{{{letter}}}}}" for name in _ALPHABETS if letter != character),
        *(f"\\{name}" for name, symbol in _SYMBOLS.items() if symbol == character),
        unicode_to_latex(
            character, replacement_latex_protection="none", unknown_char_warning=False
        ),
        *(
            f"\\{name}{{{plain}}}"
            for name, mark in _SCRIPT_COMMANDS.items()
            for plain, raised in _SCRIPTS[mark].items()
            if raised == character
        ),
        *(f"\\{name}{{{letter}}}" for name in _TEXT_ACCENTS if marks and letter.isascii()),
    ]
    # An unknown character passes through any command unchanged, which would prove nothing.
    candidates = (s for s in spellings if s.isascii() and s != character)
    faithful = (s for s in candidates if from_latex(s) == character)
    # BibTeX counts braces whether or not they are escaped, and keeps the case of what they hold.
    return next((f"{{{spelling}}}" for spelling in faithful), character)
