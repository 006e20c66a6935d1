create table preferences (name text primary key, value json text not null);

create table papers (
    row integer primary key,  -- explicit, so that VACUUM cannot detach the search index
    id text not null unique,
    title text not null,
    abstract text not null,
    published text not null,
    authors json text not null,
    categories json text not null,
    arxiv_id text,
    doi text,
    venue text not null,
    precision text not null,
    text_version integer,
    withdrawn integer not null,
    sample integer not null,
    title_key text not null
);
create unique index papers_by_arxiv_id on papers (arxiv_id, sample) where arxiv_id is not null;
create index papers_by_doi on papers (doi) where doi is not null;
create index papers_by_title on papers (title_key);
create index papers_by_date on papers (published);

create virtual table papers_fts using fts5 (
    title, abstract, authors, content = papers, content_rowid = row,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
create trigger papers_fts_insert after insert on papers begin
    insert into papers_fts (rowid, title, abstract, authors)
    values (new.row, new.title, new.abstract, new.authors);
end;
create trigger papers_fts_update after update of title, abstract, authors on papers begin
    insert into papers_fts (papers_fts, rowid, title, abstract, authors)
    values ('delete', old.row, old.title, old.abstract, old.authors);
    insert into papers_fts (rowid, title, abstract, authors)
    values (new.row, new.title, new.abstract, new.authors);
end;
create trigger papers_fts_delete after delete on papers begin
    insert into papers_fts (papers_fts, rowid, title, abstract, authors)
    values ('delete', old.row, old.title, old.abstract, old.authors);
end;

create table topics (
    id integer primary key autoincrement,
    name text not null,
    query text not null,
    since text not null,
    created text not null,
    source text not null,
    kind text not null,
    plan json text not null,
    schedule text not null,
    paused integer not null,
    all_fields integer not null,
    include json text not null,
    exclude json text not null,
    trashed integer not null
);

create table topic_papers (
    topic_id integer not null references topics (id) on delete cascade,
    paper_id text not null references papers (id),
    gathered text not null,  -- the run's date
    considered integer,  -- the window that read it or passed it over
    primary key (topic_id, paper_id)
);
create index topic_papers_by_paper on topic_papers (paper_id);

-- A window is stored with its selection before its first model call, and is done once published.
create table windows (
    topic_id integer not null references topics (id) on delete cascade,
    number integer not null,
    span json text not null,
    candidates integer not null,
    papers integer not null,
    summary text not null,
    engine text not null,
    dropped integer not null,
    proposed integer not null,
    done integer not null default 0,
    primary key (topic_id, number)
);

create table selections (
    topic_id integer not null,
    window integer not null,
    position integer not null,
    paper_id text not null references papers (id),
    passages json text not null,
    primary key (topic_id, window, position),
    foreign key (topic_id, window) references windows (topic_id, number) on delete cascade
);

create table paper_notes (
    topic_id integer not null references topics (id) on delete cascade,
    paper_id text not null references papers (id),
    method text not null,
    findings json text not null,
    datasets json text not null,
    open_questions json text not null,
    primary key (topic_id, paper_id)
);

create table claims (
    id integer primary key,
    topic_id integer not null references topics (id) on delete cascade,
    number integer not null,
    kind text not null,
    original text not null,
    window integer not null,
    contradicts integer,
    answers integer,
    rewording text,
    pinned integer not null default 0,
    retracted integer not null default 0,
    superseded integer not null default 0,  -- by a later reading of the same papers
    unique (topic_id, number)
);

create table evidence (
    claim_id integer not null references claims (id) on delete cascade,
    paper_id text not null references papers (id),
    quote text not null,
    window integer not null,
    primary key (claim_id, paper_id, quote)
);
create index evidence_by_paper on evidence (paper_id);

-- A claim's sub-theme from a window on, so that any earlier state can be shown.
create table placements (
    claim_id integer not null references claims (id) on delete cascade,
    window integer not null,
    theme text not null,
    primary key (claim_id, window)
);

create table knowledge_files (
    topic_id integer not null references topics (id) on delete cascade,
    theme text not null,
    path text not null,  -- within the notebook's folder
    digest text not null,  -- of the generated part, which the app may overwrite
    notes text not null,
    primary key (topic_id, theme)
);

create table hypotheses (
    id integer primary key autoincrement,
    topic_id integer not null references topics (id) on delete cascade,
    card json text not null,
    generated text not null,
    arrived text,
    author text not null,
    window integer,
    retrospective integer not null,
    revises integer references hypotheses (id) on delete set null,
    status text not null,
    triage json text not null
);
create index hypotheses_by_topic on hypotheses (topic_id, status);
