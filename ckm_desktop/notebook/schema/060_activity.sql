create table activity (
    id integer primary key autoincrement,
    title text not null,
    topic_id integer references topics (id) on delete cascade,
    is_cycle integer not null,
    day text not null,  -- the local date, which the schedule counts in
    started text not null,
    seconds real not null,
    outcome text not null,
    reason text not null,
    stage text not null,
    tokens integer not null,
    cost real not null,
    notices json text not null
);
create index activity_by_topic on activity (topic_id, is_cycle, id);

-- How far the user had got when they last marked Today as caught up.
create table caught_up (
    topic_id integer primary key references topics (id) on delete cascade,
    window integer not null,
    paper_id text,  -- the last that the topic had gathered
    hypothesis_id integer not null
);
create index topic_papers_in_order on topic_papers (topic_id);
