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
