create table vectors (
    row integer primary key autoincrement,  -- rises, so that a reader can load only what is new
    model text not null,
    digest blob not null,  -- of the embedded text
    paper_id text not null,  -- empty for other texts
    vector blob not null,
    unique (model, digest, paper_id)
);

create table failed_downloads (model text primary key, failed real not null);

create table votes (
    topic_id integer not null references topics (id) on delete cascade,
    paper_id text not null references papers (id),
    vote text not null,
    primary key (topic_id, paper_id)
);

create table read_papers (paper_id text primary key references papers (id));

create table personal_notes (paper_id text primary key references papers (id), note text not null);

create table reading_list (
    topic_id integer not null references topics (id) on delete cascade,
    paper_id text not null references papers (id),
    score real not null,
    reason text not null,
    recommended integer not null,  -- among the topic's best recent papers
    primary key (topic_id, paper_id)
);
create index reading_list_recommended on reading_list (topic_id, paper_id) where recommended;

create table widenings (
    topic_id integer primary key references topics (id) on delete cascade,
    basis text not null,
    through text not null,
    day text not null
);
