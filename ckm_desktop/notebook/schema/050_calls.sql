-- Every call to a language model. While one is under way, `cost` holds the most it could be.
create table calls (
    id integer primary key autoincrement,
    digest text not null,  -- of the model and the prompt
    topic_id integer references topics (id) on delete set null,  -- spending outlives its topic
    role text not null,
    model text not null,
    day text not null,
    cost real,  -- US dollars; null when the model's price is unknown
    reserved_until real,  -- Unix time; null once the response is saved
    response text not null default '',
    usable integer not null default 0,
    input_tokens integer not null default 0,
    output_tokens integer not null default 0,
    seconds real not null default 0
);
create index calls_by_digest on calls (digest);
create index calls_by_day on calls (day, reserved_until, cost);
create index calls_by_topic on calls (topic_id);
