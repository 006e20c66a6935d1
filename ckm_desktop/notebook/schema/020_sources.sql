create table coverage (
    topic_id integer primary key references topics (id) on delete cascade,
    scope text not null,
    span json text not null,
    swept text not null,
    counts json text not null
);

-- Present once the papers from before a topic's start have been gathered.
create table histories (
    topic_id integer primary key references topics (id) on delete cascade,
    scope text not null,
    library_row integer not null  -- later rows of `papers` were imported afterwards
);

create table fetches (
    topic_id integer primary key references topics (id) on delete cascade,
    day text not null,
    outcome text not null,
    problem text not null
);

create table withdrawal_checks (
    paper_id text primary key references papers (id) on delete cascade,
    checked text not null
);

create table fulltexts (
    paper_id text primary key references papers (id) on delete cascade,
    sections json text not null,  -- empty when the source had none
    fetched text not null
);
