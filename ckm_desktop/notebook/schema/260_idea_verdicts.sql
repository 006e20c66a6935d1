-- What a judge made of the earlier papers closest to a hypothesis, when the user added it.
create table idea_verdicts (
    hypothesis_id integer primary key references hypotheses (id) on delete cascade,
    finding text not null,
    left_open text not null,
    model text not null,
    papers_read integer not null,
    paper_id text references papers (id)
);
