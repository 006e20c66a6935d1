-- What an entry has besides its claims. Of `paper_notes`, only the datasets were not claims too.
create table entry_notes (
    topic_id integer not null references topics (id) on delete cascade,
    paper_id text not null references papers (id),
    window integer not null,
    name text not null,
    datasets json text not null,
    models json text not null,
    passages json text not null,
    primary key (topic_id, paper_id)
);

insert or ignore into entry_notes
select topic_id, paper_id, selections.window, '', datasets, '[]', passages
from paper_notes join selections using (topic_id, paper_id);

-- How a claim read until a window reworded it, so that any earlier state can be shown.
create table earlier_wordings (
    claim_id integer not null references claims (id) on delete cascade,
    until integer not null,
    text text not null,
    primary key (claim_id, until)
);

-- A tension has a row for the window that found it, and one for each that revised it.
create table tensions (
    topic_id integer not null references topics (id) on delete cascade,
    number integer not null,
    window integer not null,
    question text not null,
    one json text not null,
    other json text not null,
    reason text not null,
    primary key (topic_id, number, window)
);
