"""How a method works, as a clause that can follow "which", and where in a system it acts."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from ckm_desktop.abstracts.clauses import ADVERB, OUTCOME, agreeing, trimmed, with_article
from ckm_desktop.abstracts.moves import PROPOSES
from ckm_desktop.abstracts.verbs import FROM_BASE, FROM_GERUND, FROM_THIRD_PERSON

_VERB = rf" (?:(?:first|also|then|further) )?(?P<adverb>{ADVERB}|)(?P<verb>[a-z-]+) "
_KINDS = "method(?:ology)?|approach|framework|algorithm|technique|strategy|scheme|pipeline"
_SELF = rf"(?:[Oo]ur|[Tt]he|[Tt]his)(?: proposed)? (?:{_KINDS}|architecture|solution)|Our model"
_PARTS = (
    "loss|objective|regularizer|regularization|penalty|module|layer|router|adapter|encoder|decoder"
    "|mechanism|attention|classifier|filter|scorer|verifier|critic|buffer|gate|head|curriculum"
    "|ensemble|term"
)
# "We design a contrastive loss to…" says how a method works with no verb of its own.
_ADDS_PART = re.compile(
    rf"{PROPOSES.pattern} (an? (?:[\w-]+ ){{1,4}}(?:{_PARTS}) (?:to|that|which|for) .*)",
    re.IGNORECASE,
)
_BUILT_ON = re.compile(rf"\b(?:{_KINDS}|model)\b[^,]*? (?:based on|built on|using|leveraging) (.*)")
_WHOSE = re.compile(r", whose ((?:[\w-]+ ){1,2}?)(is|\w+[^s]s) (.*)")
_WHEREIN = re.compile(r", (?:in which|wherein|where) ((?:an?|the|each) .*)")
# After a method's name, any verb in the third person will do, unless it only reports on it.
_REPORTS = re.compile(
    rf"{OUTCOME}|(?:i|wa|doe|aim|seek|show|allow|offer|provide|require|consist|comprise|include"
    r"|contain|involve|work|perform|exhibit|yield|lead|result|make|help|support|surpasse|reache"
    r"|beat|attain|obtain|deliver|maintain|increase|empower|represent|serve|suit|scale|remain"
    r"|exceed|gain|set|establishe|introduce|propose|present|feature|take|focuse|consider|excel"
    r"|operate|produce|benefit|guarantee|explore|reveal|accelerate|speed|lie|relie|bridge"
    r"|enjoy|transcend|streamline|develop|design|quantifie|define|advance|promote"
    r"|necessitate|realize|post|expose|defeat|highlight|emphasize|differ|prevent|bring|give|consume|face)s$"
)
_VAGUE = re.compile(
    r"\b(?:performance|capabilit|abilit|advanced|various|extensive|expansive|diverse|practical"
    r"|state-of-the-art|effective|efficient|strong|robust|superior|high-quality|limitation"
    r"|challenge|framework|approach|technique|strateg|well\b|better|method|balanc|insight"
    r"|expertise|benchmark|experiment|baseline|existing|evaluat|paradigm|process\b|problem|issue"
    r"|observation|requirement|bounds?\b|trade-?off"
    r"|the (?:new|resulting|subsequent|(?!generat|pre)\w+ed) "
    r"|significance)"
)


class Site(StrEnum):
    """A part of a learning system."""

    DATA = "the training data"
    OBJECTIVE = "the training objective"
    REWARD = "the reward"
    ARCHITECTURE = "the architecture"
    MEMORY = "what is kept in memory"
    INPUT = "the model's input"
    DECODING = "decoding"


_SITE_CUES = {
    Site.DATA: r"\bdata\b|corp(?:us|ora)|synthe|\baugment|annotat|label|replay|rehears",
    Site.OBJECTIVE: r"loss|objective|regulariz|penal|contrastive|gradient|divergence|distill"
    r"|implicit reward",
    Site.REWARD: r"(?<!implicit )reward|critique|discriminator",
    Site.ARCHITECTURE: r"\b(?:layer|module|encoder|decoder|attention|adapter|rout(?:er|ing)|"
    r"architectur|convolution|heads?\b)",
    Site.MEMORY: r"cache|kv\b|evict|offload|quantiz",
    Site.INPUT: r"prompt|retriev|in-context|demonstration",
    Site.DECODING: r"decoding|inference|test[- ]time|\bsearch|rerank|temperature",
}


def mechanism(sentences: Sequence[str], name: str, title: str) -> str:
    """The most concrete clause that stands alone, from the proposal and the sentences after it."""
    subject = set(re.findall(r"\w{5}", title.lower()))
    merits = {}
    for position, sentence in enumerate(sentences):
        plain = re.sub(r" \([^()]*\)", "", sentence)
        for whole in _clauses(plain, name, is_proposal=position == 0):
            if (clause := trimmed(whole)) and not (name and name in clause):
                on_subject = len(subject & set(re.findall(r"\w{5}", clause.lower())))
                merits[clause] = (
                    0.3 * min(on_subject, 3)
                    + 0.1 * min(len(clause.split()), 12)
                    - 0.8 * len(_VAGUE.findall(clause))
                    - 0.3 * position
                )
    best = max(merits, key=merits.__getitem__, default="")
    return best if best and merits[best] > 0 else ""


def gloss(proposal: str, name: str) -> str:
    """What the proposal says its contribution is: "a benchmark for long-context retrieval"."""
    plain = re.sub(r" \([^()]*\)", "", proposal.replace(f"({name})", name))
    found = name and re.search(rf"{re.escape(name)}[,:] ((?:an?|the) .*)", plain)
    described = trimmed(re.sub(r"^(?:the first|a new)\b", "a novel", found[1])) if found else ""
    verb = re.search(r" that (\w+s) ", described)
    is_boast = verb and _REPORTS.match(verb[1]) and len(described[: verb.start()].split()) < 4
    return "" if is_boast else described


def site(text: str) -> Site | None:
    """The part that the text speaks of most, if one stands out."""
    counts = {place: mentions(text, place) for place in Site}
    first, second, *_ = sorted(counts, key=lambda place: -counts[place])
    return first if counts[first] > counts[second] else None


def mentions(text: str, place: Site) -> int:
    return len(re.findall(_SITE_CUES[place], text.lower()))


def _clauses(sentence: str, name: str, *, is_proposal: bool) -> Iterator[str]:
    # Each name costs the compiling of a pattern.
    named = [re.escape(name)] if name and f"{name} " in sentence else []
    for opener, forms in (
        (
            "|".join([_SELF, r"^(?:\w+, i|I)t", *named, *["that|which"] * is_proposal]),
            FROM_THIRD_PERSON,
        ),
        (r"\b(?:[Ww]e|^They|[Tt]he authors)(?: propose to)?|\bidea is to", FROM_BASE),
        (r"\b(?:[Bb]y|propose|involves)" + "|," * is_proposal, FROM_GERUND),
    ):
        for found in re.finditer(f"(?P<subject>{opener}){_VERB}", sentence):
            verb = forms.get(found["verb"], "")
            if found["subject"] in (name, "which") and _is_action(found["verb"]):
                verb = found["verb"]
            if verb:
                yield agreeing(f"{found['adverb']}{verb} {sentence[found.end() :]}", forms)
    part = _ADDS_PART.search(sentence) or (is_proposal and _BUILT_ON.search(sentence))
    # "Based on learning an alignment" names an action, which "uses" cannot take.
    if part and part[1].partition(" ")[0] not in FROM_GERUND:
        yield agreeing(f"uses {part[1]}", FROM_BASE)
    if is_proposal and (owned := _WHOSE.search(sentence)):
        yield f"uses {with_article(owned[1])}that {owned[2]} {owned[3]}"
    if is_proposal and (scheme := _WHEREIN.search(sentence)):
        yield f"uses a scheme in which {scheme[1]}"


def _is_action(word: str) -> bool:
    return bool(re.fullmatch(r"[a-z-]{3,}[^su]s", word)) and not (
        _REPORTS.match(word) or word == "series"
    )
