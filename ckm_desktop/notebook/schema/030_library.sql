alter table papers add column date_trust integer not null default 1;  -- see identity.DateTrust

-- An import writes a small segment with each commit. Merge them less often, and never all at once.
insert into papers_fts (papers_fts, rank) values ('automerge', 12);
insert into papers_fts (papers_fts, rank) values ('crisismerge', 64);

-- FTS5 cannot split scripts that are written without spaces, so search scans these papers instead.
-- The condition must match the one in search.py. Its first half spares ASCII text the slow glob.
create index papers_without_spaces on papers (row)
where length(cast(title || abstract || authors as blob)) > length(title || abstract || authors)
    and title || abstract || authors glob '*[฀-໿぀-ヿ㐀-鿿가-힯]*';

create virtual table claims_fts using fts5 (
    text, tokenize = 'porter unicode61 remove_diacritics 2'
);
create trigger claims_fts_insert after insert on claims begin
    insert into claims_fts (rowid, text) values (new.id, coalesce(new.rewording, new.original));
end;
create trigger claims_fts_update after update of original, rewording on claims begin
    update claims_fts set text = coalesce(new.rewording, new.original) where rowid = new.id;
end;
create trigger claims_fts_delete after delete on claims begin
    delete from claims_fts where rowid = old.id;
end;

-- A card never changes, so there is no update to follow.
create virtual table hypotheses_fts using fts5 (
    text, details, tokenize = 'porter unicode61 remove_diacritics 2'
);
create trigger hypotheses_fts_insert after insert on hypotheses begin
    insert into hypotheses_fts (rowid, text, details)
    select new.id, json_extract(new.card, '$.statement'), coalesce(group_concat(value, ' '), '')
    from json_each(new.card)
    where key in ('problem', 'method_delta', 'target_setting', 'baseline', 'expected_observable');
end;
create trigger hypotheses_fts_delete after delete on hypotheses begin
    delete from hypotheses_fts where rowid = old.id;
end;
