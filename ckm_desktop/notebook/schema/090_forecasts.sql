-- A concept that the user banned, or merged into another.
create table concept_edits (
    key text primary key,
    name text not null,
    into_key text,
    into_name text
);

-- Relations that a language model read in a paper. Those found by pattern are derived, not stored.
create table stated_facts (
    paper_id text not null references papers (id),
    subject text not null,
    relation text not null,
    object text not null,
    sentence text not null,
    primary key (paper_id, subject, relation, object)
);

create table forecasts (
    id integer primary key,
    topic_id integer references topics (id) on delete cascade,  -- null for the whole library
    pair text not null,
    forecast json text not null,
    as_of text not null,
    due text not null,
    retrospective integer not null,
    outcome text not null,
    evidence json text not null
);
create unique index forecasts_by_pair on forecasts (coalesce(topic_id, 0), pair, retrospective);
