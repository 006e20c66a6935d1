-- What a model wrote of a topic's briefing after each window. Most short windows add only their
-- changes, and have no parts or syntheses: those of the last window that has them still stand.
create table briefings (
    topic_id integer not null,
    window integer not null,
    author text not null,
    changes json text not null,
    parts json text not null,
    syntheses json text not null,
    dropped integer not null,
    primary key (topic_id, window),
    foreign key (topic_id, window) references windows (topic_id, number) on delete cascade
);
