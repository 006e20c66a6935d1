"""What a model answers when it writes a briefing. Each section can be asked for alone."""

from pydantic import BaseModel, Field

from ckm_desktop.core.briefing import Part


class _Citing(BaseModel):
    cites: list[str] = Field(description='The sentences that it rests on, such as "3.2".')


class CitedStatement(_Citing):
    text: str


class NewsItem(CitedStatement):
    major: bool = False


class Approach(BaseModel):
    heading: str
    statements: list[CitedStatement]


class Argument(Approach):
    inference: str = Field("", description="Your own conclusion from the statements, or empty.")


class Result(_Citing):
    method: str
    result: str
    conditions: str = ""


class Approaches(BaseModel):
    approaches: list[Approach] = []


class Results(BaseModel):
    results: list[Result] = []


class Disagreements(BaseModel):
    disagreements: list[Argument] = []


class OpenProblems(BaseModel):
    open_problems: list[Argument] = []


class News(BaseModel):
    changes: list[NewsItem] = []


class Summary(BaseModel):
    summary: list[CitedStatement] = []


# Pydantic lists the last base's fields first, so the summary is written once the rest is.
class Briefing(Summary, News, OpenProblems, Disagreements, Results, Approaches):
    pass


SECTIONS: dict[Part, type[BaseModel]] = {
    Part.APPROACHES: Approaches,
    Part.RESULTS: Results,
    Part.DISAGREEMENTS: Disagreements,
    Part.OPEN_PROBLEMS: OpenProblems,
    Part.CHANGES: News,
    Part.SUMMARY: Summary,
}


class Synthesis(BaseModel):
    sub_theme: str = Field(description="Its name, as listed.")
    statements: list[CitedStatement]


class Syntheses(BaseModel):
    syntheses: list[Synthesis]


class Repair(CitedStatement):
    statement: int = Field(description="The number of the statement that this replaces.")


class Repairs(BaseModel):
    repairs: list[Repair]
