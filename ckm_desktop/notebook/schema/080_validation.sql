create table matches (
    hypothesis_id integer not null references hypotheses (id) on delete cascade,
    paper_id text not null references papers (id),
    lead_days integer not null,
    score real not null,
    quote text not null,
    prefilter json text,
    final json text,
    confirmed integer,
    dismissed integer not null,
    outcome text not null,  -- follows from the verdicts; kept so that cards are ordered by SQL alone
    primary key (hypothesis_id, paper_id)
);

create table checks (
    hypothesis_id integer primary key references hypotheses (id) on delete cascade,
    through text not null,
    gathered text not null,
    papers integer not null
);

create table prior_art_searches (
    hypothesis_id integer primary key references hypotheses (id) on delete cascade,
    searched text not null
);

create table novelty (
    hypothesis_id integer primary key references hypotheses (id) on delete cascade,
    originality real not null,
    cross_field real not null,
    gap_precision real not null,
    falsifiability real not null,
    reasoning text not null,
    model text not null
);

create table trajectories (
    topic_id integer primary key references topics (id) on delete cascade,
    drift real not null,
    high integer,
    dates json text not null,
    points json text not null
);

create table backtests (
    id integer primary key autoincrement,
    design json text not null,
    started text not null,
    finished integer not null default 0
);

-- The hidden topic in which a backtest runs one variant, or a control, on one of its topics.
create table backtest_topics (
    backtest_id integer not null references backtests (id) on delete cascade,
    name text not null,
    arm text not null,
    topic_id integer not null references topics (id) on delete cascade,
    primary key (backtest_id, name, arm)
);

create table backtest_results (
    backtest_id integer not null references backtests (id) on delete cascade,
    name text not null,
    result json text not null,
    primary key (backtest_id, name)
);
